"""`pti_rs.range`, and how a summary shows names."""

import asyncio
import inspect
import threading
import unittest
from html.parser import HTMLParser

import pti_rs
from support import open_gpu, rows

gpu = open_gpu()


def owners(profile):
    """The range of each fill, by the fill's size."""
    return {int(row["bytes"]): row["range"] for row in rows(profile, "fill")}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}

    def handle_data(self, text):
        self.texts.append(text)


class Ranges(unittest.TestCase):
    def test_blocks_and_functions_name_their_work(self):
        @pti_rs.range("call")
        def recur(depth):
            """Its own text."""
            gpu.fill(10 + depth)
            return recur(depth - 1) if depth else "result"

        with pti_rs.profile() as p:
            with self.assertRaises(KeyError), pti_rs.range("step"):
                gpu.fill(1)
                self.assertEqual(recur(1), "result")
                raise KeyError
            gpu.fill(2)
        self.assertEqual(owners(p), {1: "step", 11: "step/call", 10: "step/call/call", 2: ""})
        self.assertEqual([row["name"] for row in rows(p, "range")], ["step", "call", "call"])
        self.assertEqual((recur.__name__, recur.__doc__), ("recur", "Its own text."))

    def test_each_thread_has_its_own(self):
        with pti_rs.profile() as p, pti_rs.range("main"):
            thread = threading.Thread(target=pti_rs.range("other")(gpu.fill), args=[1])
            thread.start()
            thread.join()
            gpu.fill(2)
        self.assertEqual(owners(p), {1: "other", 2: "main"})

    def test_ranges_that_cross_the_start_or_the_stop_end_no_other(self):
        before, across = pti_rs.range("before"), pti_rs.range("across")
        before.__enter__()
        with pti_rs.profile() as first:
            across.__enter__()
            before.__exit__()
            gpu.fill(1)
        with pti_rs.range("unheard"):
            pass
        across.__exit__()
        with pti_rs.profile() as second:
            gpu.fill(2)
        self.assertEqual((owners(first), owners(second)), ({1: "across"}, {2: ""}))

    def test_a_generator_has_its_ranges_only_while_it_runs(self):
        @pti_rs.range("load")
        def load():
            gpu.fill(1)
            with pti_rs.range("inner"):
                gpu.fill((yield "first"))
            try:
                yield "second"
            except KeyError:
                gpu.fill(4)
            try:
                yield "third"
            finally:
                gpu.fill(5)

        self.assertTrue(inspect.isgeneratorfunction(load))
        with pti_rs.profile() as p:
            items = load()
            self.assertEqual(next(items), "first")
            gpu.fill(2)
            self.assertEqual(items.send(3), "second")
            self.assertEqual(items.throw(KeyError()), "third")
            items.close()
        self.assertEqual(owners(p), {1: "load", 2: "", 3: "load/inner", 4: "load", 5: "load"})

    def test_coroutines_that_take_turns_keep_their_own_work(self):
        async def serve(size):
            gpu.fill(size)
            with pti_rs.range("inner"):
                await asyncio.sleep(0)
                gpu.fill(size + 1)
            return size

        async def forever():
            try:
                await asyncio.Event().wait()
            finally:
                gpu.fill(30)

        async def main():
            a, b = pti_rs.range("a")(serve), pti_rs.range("b")(serve)
            self.assertTrue(inspect.iscoroutinefunction(a))
            cancelled = asyncio.create_task(pti_rs.range("c")(forever)())
            self.assertEqual(await asyncio.gather(a(10), b(20)), [10, 20])
            cancelled.cancel()
            with self.assertRaises(asyncio.CancelledError):
                await cancelled

        with pti_rs.profile() as p:
            asyncio.run(main())
        self.assertEqual(owners(p), {10: "a", 20: "b", 11: "a/inner", 21: "b/inner", 30: "c"})

    def test_an_async_generator_is_closed_once_and_inside_its_range(self):
        @pti_rs.range("stream")
        async def stream(size):
            try:
                gpu.fill(size)
                yield "item"
            finally:
                await asyncio.sleep(0)
                gpu.fill(size + 2)

        async def main(abandoned):
            asyncio.get_running_loop().set_exception_handler(lambda _, it: errors.append(it))
            async for item in stream(1):
                gpu.fill(2)
                self.assertEqual(item, "item")
            await anext(abandoned)

        errors = []
        with pti_rs.profile() as p:
            abandoned = stream(10)
            asyncio.run(main(abandoned))
        self.assertEqual(owners(p), {1: "stream", 2: "", 3: "stream", 10: "stream", 12: "stream"})
        self.assertEqual(errors, [])

    def test_a_name_must_be_given(self):
        self.assertRaisesRegex(TypeError, "needs a name", pti_rs.range, owners)

    def test_names_stay_text_in_a_notebook(self):
        markup = '"><script>alert(1)</script> & $x$'
        with pti_rs.profile() as p:
            for name in (markup, "\x1b[2J\0\udc80\u202eé"):
                with pti_rs.range(name):
                    gpu.increment(1)
        page = Page(p.summary()._repr_html_())
        tables = "div details summary table thead tbody tr th td class style title open"
        self.assertEqual(page.tags, set(tables.split()))
        for text in (markup, r"\x1b[2J\0\udc80\u202eé", "Increment", "Calls"):
            self.assertIn(text, page.texts)
        self.assertNotIn("\x1b", str(p.summary()))

    def test_a_notebook_shows_the_first_rows_or_a_whole_table(self):
        with pti_rs.profile() as p:
            for number in range(12):
                with pti_rs.range(f"r{number}"):
                    gpu.fill(1000)
        texts = Page(p.summary()._repr_html_()).texts
        self.assertIn("Ranges (the first 10 of 12)", texts)
        self.assertIn("12.0\N{NO-BREAK SPACE}kB", texts)
        texts = Page(p.summary("ranges")._repr_html_()).texts
        self.assertLessEqual({f"r{number}" for number in range(12)}, set(texts))


if __name__ == "__main__":
    unittest.main()
