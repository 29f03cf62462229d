"""One table with different things around it, and tables that only look as if they had them."""

from compression import bz2, lzma, zstd
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eigenlens as el
from eigenlens.data.files.frames import whole_frame
from eigenlens.errors import InputError

CLEAN = Path(__file__).parent / "samples" / "clean.csv"
DATA = pd.read_csv(CLEAN, index_col=0)
HEADER, *ROWS = CLEAN.read_text().splitlines()
BARE = [row.split(",", 1)[1] for row in ROWS]
NUMBERED = [f"{number},{row}" for number, row in enumerate(BARE, 1)]
SPACED = DATA.rename(index=lambda label: label.replace("lot1", "New York "))


def text(*pieces):
    return "\n".join(piece if isinstance(piece, str) else "\n".join(piece) for piece in pieces)


def line(label, values):
    return ",".join([label, *(f"{value:.3f}" for value in values)])


SAME = {
    "mean and deviation": text(HEADER, ROWS, "", line("Mean", DATA.mean()), line("SD", DATA.std())),
    "unlabelled mean": text(HEADER, ROWS, line("", DATA.mean())),
    "description": text(HEADER, ROWS, DATA.describe().to_csv(header=False)),
    "some totals": text(HEADER, ROWS, "x,,,154000.1,,35000"),
    "totals and rates": text(HEADER, ROWS, "All,11.999,7.0,154000.1,0.5,35000"),
    "totals on top": text(HEADER, line("World", DATA.sum()), ROWS),
    "totals under row numbers": text(HEADER, NUMBERED, line("TOTAL", DATA.sum())),
    "subtotals": text(
        HEADER,
        ROWS[:7],
        line("A", DATA[:7].sum()),
        ROWS[7:],
        line("B", DATA[7:].sum()),
        line("Z", DATA.sum()),
    ),
    "a pivot table": text(
        HEADER, line("A", DATA[:7].sum()), ROWS[:7], line("B", DATA[7:].sum()), ROWS[7:]
    ),
    "one subtotal": text(
        HEADER, ROWS[:3], line("Subtotal", DATA[:3].sum()), ROWS[3:], line("Total", DATA.sum())
    ),
    "statistics of replicates": text(
        HEADER,
        *(
            [*ROWS[run], line("Mean", DATA[run].mean()), line("SD", DATA[run].std())]
            for run in (slice(3), slice(3, 9), slice(9, 14))
        ),
    ),
    "units and comments": text(HEADER, "Units,mm,g,EUR,EUR,pcs", "Comments,,,,,", ROWS),
    "remarks left off": text(
        "Unit" + ",Volts" * 5, "Step" + ",Time" * 5, HEADER + ",Comment", ROWS
    ),
    "row count": text(HEADER, ROWS, "Exported,14,,,,"),
    "markdown": text(
        [f"| {row.replace(',', ' | ')} |" for row in [HEADER, "---," * 5 + "---", *ROWS]]
    ),
    "savetxt": text("# " + HEADER[3:], BARE).replace(",", " "),
    "labels like comments": text(HEADER, [f"#{row}," for row in ROWS]),
    "commented row": text(HEADER, ROWS[:3], "# x,1,2,3,4,5", ROWS[3:]),
    "groups": text(",Size,,Money,,Other", HEADER, ROWS),
    "labelled units": text(HEADER, "unit,mm,g,EUR,EUR,pcs", ROWS),
    "settings": text("Instrument,X", "Range,400,700", "Gain,1,2,3,4,5", "", HEADER, ROWS),
    "long preamble": text([f"key{n},{n}" for n in range(40)], HEADER, ROWS),
    "headings": text(HEADER, "Group A", ROWS[:7], "Group B", ROWS[7:]),
    "joined files": text(HEADER, ROWS[:7], HEADER, ROWS[7:]),
    "side notes": text(HEADER + ",,", ROWS[0] + ",,4.5", [row + ",," for row in ROWS[1:]]),
    "inch marks": text(HEADER, [f'5" {row}' for row in ROWS]),
    "numbered columns": text(HEADER, "1,2,3,4,5,6", ROWS),
    "lettered columns": text(HEADER, "А,1,2,3,4,5", ROWS),
    "limits": text(HEADER, "USL,20,9,9e4,9,9e3", "Nominal,12,7,1e4,1,2e3", "LSL,0,0,0,0,0", ROWS),
    "closing settings": text(HEADER, ROWS, "[End]", "Checksum,1234"),
    "a sum worked out below": text(HEADER, ROWS, ",,,,,", ",,0.53,,,"),
    "labels with spaces": text(HEADER, ROWS).replace("lot1", "New York-").replace(",", " "),
    "lined up with tabs": text(HEADER, ROWS).replace("1,", "1\t\t").replace(",", "\t"),
    "tabs and spaces": text([row.replace(",", "\t", 2) for row in [HEADER, *ROWS]]).replace(
        ",", "   "
    ),
    "printed frame": SPACED.to_string(),
    "aligned commas": DATA.reset_index().to_string(index=False).replace(".", ","),
    "paged": text("Run 7 of 2024", "", DATA.reset_index().to_string(index=False), "Page 1 of 1"),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_table(read, form):
    table = read(SAME[form])
    assert not table.faults
    np.testing.assert_array_equal(table.frame[DATA.columns], DATA)


@pytest.mark.parametrize(
    "header",
    [
        "0,1,2,3,4",
        "1,2,5,10,20",
        "1000.5,998.6,996.6,994.7,992.8",
        "412,443,490,555,670",
        "2019,2020,2021,2022,All",
    ],
)
@pytest.mark.parametrize("title", ["", "Spectra,,,,\n"])
def test_a_header_of_numbers(read, header, title):
    frame = read(text(title + header, BARE)).frame
    assert list(frame.columns) == header.split(",")
    np.testing.assert_array_equal(frame, DATA)


def test_a_doubtful_header_asks(read):
    answers = "1,2,3\n2,5,1\n4,1,2\n3,3,5\n1,4,4\n"
    with pytest.raises(InputError, match="--header"):
        read(answers)
    assert len(read(answers, header=True).frame) == 4
    assert len(read(answers, header=False).frame) == 5


@pytest.mark.parametrize("row", ["Total,12,7,11000,1,2500", "lot0,3,,,,", "lot0,-,-,-,-,-"])
def test_rows_that_are_data(read, row):
    assert len(read(text(HEADER, row, ROWS, row)).frame) == 16


def test_a_series_that_doubles_has_no_totals(read):
    assert len(read(text("a,b", [f"{2**n},{3 * 2**n}" for n in range(24)])).frame) == 24


def test_the_centre_of_a_design_is_no_row_of_means(read):
    runs = [
        f"{150 + 50 * (-1) ** n},{20 + 9 * (-1) ** (n // 2)},{3.5 + (-1) ** (n // 4)}"
        for n in range(8)
    ]
    assert len(read(text("a,b,c", runs, "150,20,3.5")).frame) == 9


@pytest.mark.parametrize("seed", range(12))
def test_small_counts_are_not_taken_for_totals(read, seed):
    counts = np.random.default_rng(seed).poisson([0.1, 1, 3][seed % 3], (5 + seed, 2 + seed**2))
    np.testing.assert_array_equal(
        read(pd.DataFrame(counts).add_prefix("v").to_csv(index=False)).frame, counts
    )


@pytest.mark.parametrize("row", ["lot0,ND,ND,ND,ND,ND", "lot0,ND,ND,ND,4,"])
def test_a_failed_measurement_is_neither_units_nor_footer(read, row):
    assert read(text(HEADER, row, ROWS)).faults["mass"].startswith("Line 2,")
    assert read(text(HEADER, ROWS, row)).faults["mass"].startswith("Line 16,")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1.5 2.5 3,5 4.5", "'3,5' is not a number with a decimal point"),
        ("14% 15% 0.16 17%", "'0.16' differs from other cells of the column in its"),
        ("<0.5 <0.5 <0.5 1.5", "'<0.5' is not a finite, exact number"),
        ("1.5mm 2mm 3mm 4mm", "'1.5mm' is not a plain number"),
        ("1.234 2.345 987 3.456", "--decimal"),
    ],
)
def test_columns_that_cannot_be_read(read, cells, message):
    rows = [f"r{number};{cell}" for number, cell in enumerate(cells.split())]
    assert message in read(text("id;a", rows)).faults["a"]


def test_commas_between_digits(read):
    assert read("26 345,27;191,49\n32 141,31;431,62\n6 241,84;90,58").frame["x2"][2] == 90.58
    assert read("a,picks,b\n1,2;3,4\n5,1;3,7\n9,1;2,8").frame["b"].tolist() == [4, 7, 8]


def test_the_decimal_option_settles_it(read):
    assert read("a;b\n1.234;2\n2.345;7", decimal=",").frame["a"].tolist() == [1234, 2345]
    assert read("a;b\n1.234;2\n2.345;7", decimal=".").frame["a"].tolist() == [1.234, 2.345]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(HEADER, ROWS)[:-14], "Line 15 has 4 cells"),
        (text(HEADER, ROWS).replace(".", ","), "Line 2 has 10 cells"),
        (text(HEADER, ROWS[:3], '"' + ROWS[3], ROWS[4:7], '"' + ROWS[7]), "Line 5 opens a quote"),
        (text(HEADER.replace("mass", "mass, dry"), ROWS), "header on line 1 has 7 cells"),
        (text([f'"{row}"' for row in [HEADER, *ROWS]]), "Each row is one cell"),
        ("<html><table>", "holds HTML"),
    ],
)
def test_what_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_labels_stay_as_typed(read):
    frame = read("code,land,a,b\n007,NA,1,5\n010,,NA,3\n123,US,3,4\n").frame
    assert frame["code"].tolist() == ["007", "010", "123"]
    assert frame["land"].fillna("gap").tolist() == ["NA", "gap", "US"]


def test_dates_that_lost_their_format_are_not_measurements(read):
    frame = read("Order Date,price,datum\n45296,45296,20240131\n45305,31000,20240201\n").frame
    assert list(frame.select_dtypes("number")) == ["price"]


def test_aligned_text_with_blank_cells(read):
    gappy = SPACED.mask(np.eye(14, 5, -3, dtype=bool))
    frame = read(gappy.to_string(na_rep="")).frame
    np.testing.assert_array_equal(frame[DATA.columns], gappy)


@pytest.mark.parametrize("labels", [DATA.index, range(2000, 2014)])
def test_variables_in_rows(read, labels):
    table = read(text("Title", DATA.set_axis(labels).T.to_csv(), "Source: x"), transpose=True)
    np.testing.assert_array_equal(table.frame[DATA.columns], DATA)
    assert table.frame.iloc[:, 0].tolist() == list(map(str, labels))


@pytest.mark.parametrize(
    "content",
    [
        "land,2000,2005,2019\nA,1500,2500,1800\nB,3100,2200,1900\nC,4400,900,2100",
        "land,1990,2000,2010\nA,1500,1600,1700\nB,3100,3200,3310\nC,4400,4500,4600",
        "0,1\n.5,.2\n.1,.7\n.4,.4",
    ],
)
def test_a_header_within_the_range_of_the_data(read, content):
    assert list(read(content).frame) == content.split()[0].split(",")


@pytest.mark.parametrize("row", ["A,1,2,3,4,5", "Target,1,2,3,4,6"])
def test_first_rows_that_only_look_like_part_of_the_header(read, row):
    rows = [f"{label},{bare}" for label, bare in zip("BCDEFGHIJKLMNO", BARE, strict=True)]
    assert len(read(text(HEADER, row, rows)).frame) == 15


def test_more_statistics_than_rows(read):
    table = read(text(HEADER, ROWS[:5], DATA[:5].describe().to_csv(header=False)))
    np.testing.assert_array_equal(table.frame[DATA.columns], DATA[:5])


@pytest.mark.parametrize("label", ["Total", "Всього", "合计", "Mean"])
def test_a_stale_total_is_pointed_out(read, label):
    table = read(text(HEADER, ROWS, line(label, DATA[:9].sum())))
    assert table.notes[-1].startswith("Kept line 16")


def test_a_small_table_at_the_side(read):
    side = [",,what,value", ",,mean,4.5", ",,n,14", *[",,,"] * 12]
    table = read(text(map(str.__add__, [HEADER, *ROWS], side, strict=True)))
    assert list(table.frame.select_dtypes("number")) == list(DATA)


def test_a_long_label_does_not_pull_a_column_into_the_labels(read):
    rows = ["New York    11.1   254", "North Dakota 0.8   45", "Utah        3.2    120"]
    assert read(text("State       rate   count", rows)).frame["rate"].tolist() == [11.1, 0.8, 3.2]
    with pytest.raises(InputError, match="cells where the table has"):
        read(text("State       rate   count", rows, "Ohio 7.3 120 5"))


def test_spaced_words_that_may_be_a_title_are_named(read):
    assert "'My lab data'" in read("My lab data\n1.5 2.5 3.1\n2.2 1.1 7.0\n4.1 0.2 3.3").notes[0]


def test_saving_row_numbers_changes_nothing(tmp_path):
    data = DATA.set_axis(pd.RangeIndex(2000, 2014, name="year")).reset_index()
    data.to_csv(tmp_path / "t.csv")
    assert list(el.pca(tmp_path / "t.csv").variables.center.index) == list(DATA)


def test_tabs_as_separators_and_as_padding(read):
    assert read("gi|1|x\t5.3\t2\ngi|2|x\t3.9\t7\ngi|3|x\t1.5\t4").frame["x1"][0] == "gi|1|x"
    gappy = read("a\tb\tc\td\n1\t\t2\t3\n4\t5\t\t6\n7\t8\t9\t").frame
    assert gappy.fillna(0).sum().tolist() == [12, 13, 11, 9]
    assert read("id,a,b\np\t,1,\t5\nq\t,7,\t2\nr\t,3,\t3").frame["b"].tolist() == [5, 2, 3]


@pytest.mark.parametrize("name", ["mass", "dry mass (g)", '"mass"'])
def test_one_column_of_decimal_commas(read, name):
    frame = read(text(name, ["1,5", "2,25", "3", "-4,5", "7,75"])).frame
    assert frame.to_dict("list") == {name.strip('"'): [1.5, 2.25, 3, -4.5, 7.75]}


def test_two_columns_of_whole_numbers(read):
    assert read("a,b\n1,5\n2,25\n3,7").frame["b"].tolist() == [5, 25, 7]


@pytest.mark.parametrize("form", ['="{}"', '"=""{}"""'])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ".")])
@pytest.mark.parametrize("rows", [14, 700])
def test_cells_written_as_formulas(read, small_limits, form, separator, mark, rows):
    lines = [HEADER, *(f"00{n},{BARE[n % 14]}" for n in range(rows))]
    cells = ([form.format(cell.replace(".", mark)) for cell in each.split(",")] for each in lines)
    frame = whole_frame(read(text(map(separator.join, cells))))
    np.testing.assert_array_equal(frame[DATA.columns], np.resize(DATA, (rows, 5)))
    assert frame["id"].iloc[-1] == f"00{rows - 1}"


@pytest.mark.parametrize("save", ["to_csv", "to_excel"])
@pytest.mark.parametrize("levels", [["mean", "std"], [2019, 2020], [1, 2]])
@pytest.mark.parametrize("index", [["id"], ["group", "id"]])
def test_a_header_of_two_levels(read, tmp_path, save, levels, index):
    data = DATA.assign(group=list("AB" * 7)).reset_index().set_index(index)
    data = data[["length", "mass", "price", "balance"]]
    data.columns = pd.MultiIndex.from_product([["x", "y"], levels], names=[None, "year"])
    getattr(data, save)(tmp_path / "saved.xlsx")
    frame = read((tmp_path / "saved.xlsx").read_bytes()).frame
    assert list(frame) == [*index, *(f"{group} {level}" for group, level in data)]
    np.testing.assert_array_equal(frame.iloc[:, len(index) :], data)


def test_repeated_names_over_repeated_answers_are_one_level(read):
    assert len(read("a,a,b,b\n1,2,1,2\n3,1,2,2\n2,3,1,3\n1,1,3,1").frame) == 4


def zstd_after_a_skippable_frame(data):
    return bytes.fromhex("502a4d18 04000000 00000000") + zstd.compress(data)


@pytest.mark.parametrize(
    "pack", [bz2.compress, lzma.compress, zstd.compress, zstd_after_a_skippable_frame]
)
def test_packed_text(read, pack):
    np.testing.assert_array_equal(read(pack(CLEAN.read_bytes())).frame[DATA.columns], DATA)


def test_new_rows_without_a_header_are_told_to_add_one(tmp_path):
    (tmp_path / "new.csv").write_text(text(BARE))
    with pytest.raises(InputError, match=r"has no header.*'length'"):
        el.pca(DATA).project(tmp_path / "new.csv")
