"""The site that `make docs` has built, and the code that built it. `make test-docs` runs this."""

import html
import json
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).parents[2]
sys.path.insert(0, str(TOP / "site"))

import link_check  # noqa: E402
import markdown  # noqa: E402
import markup  # noqa: E402
from manual import ManualMarkdown  # noqa: E402

SITE = Path(os.environ["TFOPS_BUILD"]) / "docs"
MANIFEST = [json.loads(line) for line in (TOP / "ops/manifest.jsonl").read_text().splitlines()]


def words_of(url):
    text = re.sub(r"</?(?:a|b|span|code)\b[^>]*>", "", (SITE / url).read_text())
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


class Pages(unittest.TestCase):
    def assert_says(self, url, *phrases):
        words = words_of(url)
        for phrase in phrases:
            self.assertIn(phrase, words, url)

    def test_each_op_header_and_page_of_the_manual_can_be_reached(self):
        for index, names in (
            ("index.html", [path.stem for path in TOP.glob("docs/*.md")]),
            ("header/index.html", [path.stem for path in TOP.glob("include/tfops/*.h")]),
            ("op/index.html", [entry["op"] for entry in MANIFEST]),
        ):
            linked = set(re.findall(r'href="[^"]*?([\w-]+)\.html"', (SITE / index).read_text()))
            self.assertEqual(set(names) - linked, set(), index)

    def test_an_op_has_its_call_attrs_and_view(self):
        self.assert_says(
            "op/TopKV2.html",
            "TfoTopKV2Outputs tfo_top_k_v2(TfoScope *scope, TfoOutput input, TfoOutput k, ...)",
            ".sorted bool default true",
            "default int32; one of int16, int32, int64",
            "struct { TfoOutput values, indices; } out;",
            "TfoTopKV2Inst tfo_top_k_v2_inst(TfoOp *);",
            "tf.math.top_k",
        )
        self.assert_says("op/TopK.html", "Deprecated.", "; use TopKV2.")
        newer = next(entry for entry in MANIFEST if "since" in entry)
        self.assert_says(f"op/{newer['op']}.html", f"It needs TensorFlow {newer['since']}.")

    def test_an_op_says_what_supports_it(self):
        self.assert_says("op/MatMul.html", "CPU kernel Yes.", "Gradient Yes.", "Compiled step Yes")
        self.assert_says("op/ReadFile.html", "CPU kernel Yes.", "Compiled step No.")
        self.assert_says("op/NcclAllReduce.html", "CPU kernel None", "Gradient No.")
        self.assert_says("op/StopGradient.html", "It passes none")
        self.assert_says("op/NoOp.html", "Compiled step It needs none")
        self.assert_says("op/While.html", "Compiled step It needs none where")
        self.assert_says("op/EnqueueTPUEmbeddingSparseTensorBatch.html", "CPU kernel Yes.")

    def test_names_are_linked(self):
        page = (SITE / "header/nn.html").read_text()
        self.assertIn('id="tfo_nn_dense"', page)
        self.assertIn('<a href="../header/var.html#TfoInitializer">', page)
        self.assertIn('<a href="op/MatMul.html">', (SITE / "index.html").read_text())

    def test_the_search_knows_each_kind_of_name(self):
        script = (SITE / "search_entries.js").read_text()
        entries = json.loads(script[script.index("[") : script.rindex("]") + 1])
        urls = {(entry["name"], entry["url"]) for entry in entries}
        self.assertIn(("tf.image.resize", "header/image.html#tfo_image_resize"), urls)
        self.assertIn(("tfo_data_map", "header/data_steps.html#tfo_data_map"), urls)
        self.assertIn(("MatMul", "op/MatMul.html"), urls)
        self.assertIn(("Tutorial", "tutorial.html#tutorial"), urls)


class Text(unittest.TestCase):
    MARKS = '<script>alert("&amp;")</script>'

    def test_it_stays_text(self):
        comment = f"{self.MARKS} `{self.MARKS}`\n\n  {self.MARKS}\n- {self.MARKS}"
        for made, count in (
            (markup.comment_html(comment), 4),
            (markup.code_html(f"/* {self.MARKS} */"), 1),
            (markup.inline_html(self.MARKS), 1),
        ):
            self.assertNotIn("<script", made)
            self.assertEqual(html.unescape(str(made)).count(self.MARKS), count)

    def test_the_manual_has_no_raw_html(self):
        made = markdown.markdown("<script>1</script>\n\ntfo_<op>", extensions=[ManualMarkdown()])
        self.assertEqual(made, "<p>&lt;script&gt;1&lt;/script&gt;</p>\n<p>tfo_&lt;op&gt;</p>")

    def test_a_line_of_an_op_or_a_header_stays_text(self):
        self.assertIn("x << y on integers", words_of("op/LeftShift.html"))
        self.assertIn('"<name>/kernel"', words_of("header/nn.html"))


class Links(unittest.TestCase):
    def test_what_is_absent_or_remote_is_a_fault(self):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "a.html").write_text(
                '<a id="here" href="#here"></a><a href="https://example.org"></a>'
                '<a href="a.html#gone"></a><script src="//example.org/x.js"></script>'
            )
            faults = sorted(link_check.faults(Path(folder), ["a.html#here", "b.html"]))
        self.assertEqual(
            faults,
            [
                "a.html links to a.html#gone, which is not there",
                "a.html loads //example.org/x.js from outside the site",
                "the search links to b.html, which is not there",
            ],
        )


if __name__ == "__main__":
    unittest.main()
