//! The Callback API.

mod domains;
mod operations;
mod subscriptions;

use harness::prelude::*;
use harness::subscriber::*;

/// Triton's Proton: views first, then one domain; scopes on a per-thread stack; kernels joined to
/// their scope by correlation id with no API view on; views off before the domain.
#[test]
fn protons_sequence_attributes_every_kernel() {
    compare(|p| {
        let gpu = Gpu::open();
        let views = [view::KERNEL, view::FILL, view::COPY];
        for _session in 0..2 {
            p.start(&views);
            let subscriber = Subscriber::new(p).hearing(&[APPENDED]);
            std::thread::scope(|threads| {
                for name in ["Left", "Right"] {
                    threads.spawn(move || {
                        let (list, kernel) = (gpu.immediate_list(), gpu.kernel(name));
                        (0..50).for_each(|_| list.launch(kernel));
                        list.wait();
                    });
                }
            });
            let records = p.take();
            (0..100).for_each(|_| assert!(p.take().0.is_empty()));
            p.disable_all(&views);
            assert_eq!(
                [subscriber.disable(APPENDED), subscriber.unsubscribe()],
                [code::SUCCESS; 2]
            );
            let heard = subscriber.take();
            for kernel in records.operations() {
                let own = heard.iter().filter(|it| it.correlation == kernel.correlation);
                let own: Vec<_> = own.map(|it| (it.phase, it.thread)).collect();
                assert_eq!(own, [(ENTER, kernel.thread), (EXIT, kernel.thread)]);
                assert!(kernel.end > kernel.start);
            }
            p.note("kernels and callbacks", (records.operations().len(), heard.len()));
        }
    });
}
