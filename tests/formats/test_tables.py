"""The chooser of columns, apart from any reader."""

import pytest

from embedlab import EmbedlabError
from embedlab.formats.tables.header import Schema, heads_numbers
from embedlab.formats.tables.read import load_table
from embedlab.formats.tables.roles import Role, choose


def numeric(columns, chosen):
    return [column for column in columns if column.is_numeric]


CITY = Role("the city", "city_column", names=["city"])
SIZE = Role("the size", "size_column", names=["size", "people"], by_content=numeric)


def places(file, *roles):
    table = load_table(file, Schema(roles, has_texts=True, is_heading=heads_numbers))
    return [column.index for column in choose(file, table.columns, roles)]


@pytest.mark.parametrize(
    ("header", "given", "expected"),
    [
        ("city,people,size", "People", [1, 0]),
        ("city,people,size", -2, [1, 0]),
        ("city,people,size", None, [2, 0]),
        ("City,people,area", None, [1, 0]),
    ],
)
def test_a_setting_beats_a_name_and_a_better_name_beats_a_worse(source, header, given, expected):
    assert places(source(f"{header}\nOrla,5,7\n"), SIZE.set_to(given), CITY) == expected


@pytest.mark.parametrize("header", ["", "Ort;Einwohner\n"])
def test_without_known_names_the_content_decides(source, header):
    assert places(source(f"{header}Orla;5\nVell;7\n"), SIZE, CITY) == [1, 0]


def test_where_two_columns_fit_the_error_shows_the_rows_and_names_the_setting(source):
    message = r"plainly the size: set size_column .* first rows are 'Orla \| 5 \| 7', 'Vell \| 6 \| 8'"
    with pytest.raises(EmbedlabError, match=message):
        places(source("Orla,5,7\nVell,6,8\n"), SIZE)


def test_no_column_serves_two_roles(source):
    with pytest.raises(EmbedlabError, match=r"Column 2 of .* cannot be both the size and the city"):
        places(source("Orla,5\n"), SIZE.set_to(2), CITY.set_to(-1))
