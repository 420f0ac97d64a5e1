"""World files with `data`: how their tables are read, and what is refused."""

import random

import pytest
import yaml

from science_env.errors import WorldFileError
from science_env.universes.files.reader import read_world_file
from science_env.universes.files.table.delimited import MAX_TABLE_LINES, DelimitedFile
from science_env.universes.files.table.template import starting_file

from ..tables import PLAIN, REFERENCE, as_csv, measured, write

ROWS = measured(16)
CLEAN = as_csv(ROWS)
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": as_csv([[f'"{each}"'.replace(".", ",") for each in row] for row in ROWS]),
    "tabs": CLEAN.replace(",", "\t"),
    "a byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "a title": 'sep=,\n"Run 7" of 2024, by x\n,\n' + CLEAN,
    "empty rows and a comment": CLEAN.replace("\n", "\n,\n\n") + "# the end, at last\n",
    "missing values": CLEAN + "9.5,\nNA,3\n10,#N/A\n11\n",
    "text columns": as_csv([("#1", y, '"a, ""b""\nc"', x, "") for x, y in ROWS], "id,y,note,x,"),
    "case, spaces and units": as_csv([(f" {x} ", f" {y}") for x, y in ROWS], " X (K) , Y [mm/s]"),
    "another order": as_csv(ROWS[::-1]),
    "exponents": as_csv([(f"{x:.3E}", f"{y * 10:.4f}×10⁻¹") for x, y in ROWS]),
}


def fingerprint(folder, table, world=PLAIN):
    return read_world_file(write(folder, table, world)).reference().fingerprint


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_world(name, tmp_path):
    assert fingerprint(tmp_path, SAVED[name]) == fingerprint(tmp_path, CLEAN)
    path = write(tmp_path, SAVED[name])
    path.write_text(starting_file(tmp_path / "own.csv"), encoding="utf-8")
    world = read_world_file(path).reference()
    assert sorted(name.lower() for name in (*world.names.inputs, *world.names.outputs)) == ["x", "y"]


def test_another_encoding_is_named_and_never_guessed(tmp_path):
    table = as_csv(ROWS, "x (°C),y").encode("utf-16")
    with pytest.raises(WorldFileError, match=r"not utf-8 text.*`encoding: utf-16`"):
        fingerprint(tmp_path, table)
    assert fingerprint(tmp_path, table, PLAIN + "encoding: utf-16") == fingerprint(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "decimal", "values"),
    [
        ("x;y\n1,234;0,5", None, [1.234, 0.5]),
        ("x,y\n1.234,5", None, [1.234, 5]),
        ("x;y\n1.234;5", "comma", [1234, 5]),
        ("x;y\n1.234;5", "point", [1.234, 5]),
        ('x,y\n"1,200",5\n"1,234.5",6', None, [1200, 5]),
        ("x;y\n1.234.567;−1\u202f234,5", None, [1234567, -1234.5]),
    ],
)
def test_numbers_have_their_right_values(text, decimal, values, tmp_path):
    assert DelimitedFile(tmp_path, text.encode()).columns(["x", "y"], decimal).values[0].tolist() == values


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("x;y\n1;1,234", r"line 2: '1,234' in the column 'y' could be 1.234 or 1234. Add `decimal"),
        ("x\ty\n1\t1.234", r"line 2: '1.234' .* could be 1.234 or 1234"),
        ('x,y\n1,0.5\n2,"1,200"', r"line 3: '1,200' .* could be 1.2 or 1200"),
        ("x;y\n1;0.5\n2;0,5", r"line 3: '0,5' .* has a decimal comma, but line 2 has a point"),
        ("x,y\n1,5,2,5", r"line 2: it has 4 cells, and the header has 2"),
        ("x,y\nK,mm\n1,2", r"line 2: 'K' in the column 'x' is not a number"),
        *(
            (f"x,y\n1,{cell}", "line 2: .* is not a number")
            for cell in ("inf", "(1.1)", "5%", "1_0", "2²", "<1")
        ),
        ("x,y\n1,1e999", "is too large"),
        ('x,y,note\n1,2,"open\n3,4,\n', "line 2: it cannot be split into cells"),
        (
            as_csv([*(("a", *row) for row in ROWS), ("Total", 68, 70)], "n,x,y"),
            "line 18: 'Total' marks a summary",
        ),
        ("x (K),x (C),y\n1,2,3", "line 1: 2 columns could be 'x'"),
        ("t,y\n1,2", "no column 'x'. Its columns of numbers are 't', 'y'"),
        ("", "no column 'x'. It needs a row of headers"),
        (measured(9, replicates=5), "45 complete rows at 9 different settings"),
        ([(x, 1) for x, _ in ROWS], "outputs.y: it has the same value in every row"),
        pytest.param("x,y\n" + "1,2\n" * MAX_TABLE_LINES, "over 200,000 lines", id="too long"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_its_cause(table, message, tmp_path):
    with pytest.raises(WorldFileError, match=message):
        fingerprint(tmp_path, table)


@pytest.mark.parametrize(
    ("world", "message"),
    [
        (PLAIN.replace("own.csv", "other.csv"), "line 2: data: .*other.csv: No such file"),
        (PLAIN + "noise: 0.1", "noise: there is no such field"),
        (PLAIN + "reference: a*t", "uses none of the inputs, which are x"),
        (PLAIN + "reference: sqrt(-x)*a", "no constants were found"),
        (PLAIN + REFERENCE + "constants: {c: 1}", "constants.c: the reference does not use it"),
        (PLAIN.replace("[y]", "{y: {column: X}}"), "the column 'x' is used twice"),
        (PLAIN.replace("[x]", "{x: {scale: log}}"), "inputs.x: a log scale needs values above 0, not 0"),
    ],
)
def test_a_wrong_field_is_refused_with_its_cause(world, message, tmp_path):
    with pytest.raises(WorldFileError, match=message):
        fingerprint(tmp_path, [(0, 0), *ROWS], world)


def test_a_listed_header_gives_a_name_and_a_unit(tmp_path):
    world = PLAIN.replace("[x]", "[Bath temperature (K)]") + "reference: a + e*bath_temperature"
    found = read_world_file(write(tmp_path, as_csv(ROWS, "Bath temperature (K),y"), world)).reference()
    assert (found.inputs[0].name, found.inputs[0].unit) == ("Bath_temperature", "K")
    assert found.law.form(found.outputs).constants == ["a", "e"]


def test_the_table_is_parsed_only_when_a_world_is_needed(tmp_path):
    blueprint = read_world_file(write(tmp_path, "not a table"))
    task = blueprint.task()
    assert (task.max_steps, task.has_splits, task.offers) == (60, False, ["table", "formula", "fit"])
    write(tmp_path)
    with pytest.raises(WorldFileError, match="has changed since"):
        blueprint.verify()


def test_an_edit_to_any_row_changes_both_fingerprints(tmp_path):
    rows = measured(3000)
    edited = [*rows[:1500], (rows[1500][0], 7.0), *rows[1501:]]
    found = []
    for table in (rows, edited):
        blueprint = read_world_file(write(tmp_path, table, PLAIN))
        found += [blueprint.task().fingerprint, blueprint.reference().fingerprint]
    assert len(set(found)) == 4


def test_warnings_say_what_is_unfair(tmp_path):
    def warnings(table, world):
        return " ".join(read_world_file(write(tmp_path, table, world)).warnings())

    dice = random.Random(0)
    assert warnings(None, PLAIN + REFERENCE) == ""
    assert "6 of 6 sampled worlds, the reference fits y far worse" in warnings(
        None, PLAIN + "reference: a + b*x"
    )
    assert "y is almost all scatter" in warnings([(x, dice.random()) for x in range(100)], PLAIN)
    few = warnings(CLEAN + "20,\n", PLAIN)
    assert "only 16 different settings" in few and "left out: line 18 of 'own.csv'" in few


def test_the_plots_show_every_row_and_the_reference(tmp_path):
    (panel,) = read_world_file(write(tmp_path)).panels()
    assert [each.role for each in panel.traces] == ["visible", "held out"]
    assert sorted(x for each in panel.traces for x in each.x) == [x for x, _ in measured()]
    assert panel.law == pytest.approx([8 * x / (3 + x) for x in panel.x], abs=0.05)


def test_headers_stay_text_in_the_starting_file(tmp_path):
    headers = ["2θ: {a} # b (°)", "true", "x\ny: 1", "X\ny; 1 [m]"]
    rows = [(index, x, index % 5, index % 7, 3, y) for index, (x, y) in enumerate(measured())]
    header = ",".join(f'"{each}"' for each in ("No.", *headers[:3], "fixed", headers[3]))
    (tmp_path / "My run: 1.CSV").write_text(as_csv(rows, header), encoding="utf-8")
    text = starting_file(tmp_path / "My run: 1.CSV")
    fields = yaml.safe_load(text)
    assert [each["column"] for each in (fields["inputs"] | fields["outputs"]).values()] == headers
    (tmp_path / "start.yaml").write_text(text, encoding="utf-8")
    blueprint = read_world_file(tmp_path / "start.yaml")
    assert blueprint.file.id == "my_run_1"
    assert blueprint.reference().names.inputs == ("x_2θ_a_b", "true", "x_y_1")
    with pytest.raises(WorldFileError, match="at least 10 settings"):
        starting_file(write(tmp_path, measured(5)).with_suffix(".csv"))
