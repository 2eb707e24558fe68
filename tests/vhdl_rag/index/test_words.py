from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vhdl_rag_mcp.index import words


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wr_ptr_q", "write pointer q"),
        ("AXIStreamMaster", "axi stream master"),
        ("numLEDs", "number leds"),
        ("i2c", "i 2 c"),
        ("Größe", "größe"),
        ("时钟域fifo", "时钟 钟域 fifo"),
    ],
)
def test_names_become_words(name, expected):
    assert " ".join(words.words(name)) == expected


def test_a_name_is_found_whole_and_by_its_parts():
    assert {"i2c_master", "i2c", "master"} <= set(words.tokenize("I2C_Master").split())


@given(st.text())
def test_every_word_of_a_text_finds_it(text):
    indexed = set(words.BM25.embed_document(words.tokenize(text)).indices)
    assert set(map(words.term, words.words(text))) <= indexed


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n"))))
def test_lines_have_the_terms_that_each_has_alone(lines):
    alone = [term for line in lines for term in (*words.terms(line), words.LINE_END)]
    assert words.terms_of_lines(map(str.encode, lines)) == array("I", alone).tobytes()
