//! `-o NAME.pticap`: the captures in one file.

use super::Desk;
use super::captures;
use anyhow::Result;
use std::fs;

/// The folder `job` with two ranks, of which the second was killed, and `all.pticap` made of it.
fn job() -> Result<Desk> {
    let (whole, killed) = (captures::varied("one", Some(0)), captures::kernels(3).unfinished());
    let desk = Desk::with(&[("job/a.pticap", &whole), ("job/b.pticap", &killed)])?;
    desk.run("report job -o all.pticap")?;
    Ok(desk)
}

#[test]
fn one_file_gives_what_the_folder_gives() -> Result<()> {
    let desk = job()?;
    let [folder, file] = ["job", "all.pticap"].map(|input| {
        let printed = desk.run(&format!("report {input} -o out.csv")).unwrap();
        (printed.stdout, printed.stderr, desk.read("out.csv").unwrap())
    });
    assert_eq!(folder, file);
    assert_eq!(desk.run("report job all.pticap -o again.pticap")?.stdout, folder.0);
    assert_eq!(fs::read(desk.path("again.pticap"))?, fs::read(desk.path("all.pticap"))?);
    Ok(())
}

#[test]
fn a_single_capture_stays_as_it_is() -> Result<()> {
    let desk = job()?;
    desk.run("report job/a.pticap -o one.PTICAP && cmp job/a.pticap one.PTICAP")?;
    Ok(())
}

#[test]
fn a_part_of_a_capture_is_refused() -> Result<()> {
    let error = job()?.error("report job --to 5us -o part.pticap")?;
    assert!(error.starts_with("a .pticap is always whole"), "{error}");
    Ok(())
}

#[test]
fn report_replaces_no_capture() -> Result<()> {
    let desk = job()?;
    for output in ["all.pticap", "job/b.pticap"] {
        assert_eq!(
            desk.error(&format!("report job/a.pticap -o {output}"))?,
            format!("cannot write {output}: it is a capture, which would be lost")
        );
    }
    Ok(())
}

#[test]
fn no_cut_or_changed_table_goes_unnoticed() -> Result<()> {
    const TABLE: usize = 32;
    let desk = job()?;
    let whole = fs::read(desk.path("all.pticap"))?;
    let second = TABLE + fs::read(desk.path("job/b.pticap"))?.len();
    for (length, capture) in [(TABLE + 1, 1), (second, 1), (second + 1, 2), (whole.len() - 1, 2)] {
        fs::write(desk.path("cut"), &whole[..length])?;
        let said = desk.run("report cut")?.stderr;
        assert!(said.contains(&format!("cut is cut off in capture {capture} of its 2")), "{said}");
    }
    let flipped = (8..TABLE).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
    for bytes in flipped.chain([8, 12, TABLE - 1].map(|length| whole[..length].to_vec())) {
        fs::write(desk.path("bad"), bytes)?;
        let expected = "cannot read bad: its table of captures is cut off or damaged";
        assert_eq!(desk.error("report bad")?, expected);
    }
    Ok(())
}
