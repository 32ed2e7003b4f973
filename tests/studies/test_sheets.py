"""Sample sheets as users save them."""

import pandas as pd
import pytest
from support import write

from yeti_db import InputError
from yeti_db.ingest.formats.sample_sheet import read_sample_sheet

NAMES = ["1-a", "b", "c", "d"]
LABELS = {"1-a": {"Group": "x"}, "b": {"Group": "x"}, "c": {"Group": "y z"}}
FRAME = pd.DataFrame({"Group": ["x", "x", "y z"]}, NAMES[:3])


@pytest.mark.parametrize(
    "text",
    [
        "sample,Group\n1-a,x\nb,x\nc,y z\n",
        "Group\tSample\ny z\tc\n\nx\tb\nx\t1-a\n",
        "\ufeffMy study;\r\n;\r\nID;Group;;\r\nX1.a; x ;;\r\nB;x;;\r\nc;y z;;\r\n",
        "Group\n1-a\tx\nb\tx\nc\ty z\n",
        '"","id","Group"\n"1","1-a","x"\n"2","b","x"\n"3","c","y z"\n',
        "# exported today\n,Group\n1-a,x\nb,x\nb,x\nc,y z\n",
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text):
    assert read_sample_sheet(write("sheet.txt", text), NAMES) == LABELS


def test_frames_workbooks_and_sheets_of_several_datasets():
    FRAME.to_excel("sheet.xlsx")
    with_column = FRAME.rename_axis("sample").reset_index()
    for source in ("sheet.xlsx", FRAME, with_column, with_column[::-1], with_column.set_index("sample", drop=False)):
        assert read_sample_sheet(source, NAMES) == LABELS
    several = write("all.csv", "dataset,sample,Group\nother,b,q\nother,e,q\nmine,b,x\n")
    assert read_sample_sheet(several, NAMES, ["Mine"]) == {"b": {"dataset": "mine", "Group": "x"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sample,group\nbb,x\nc,y\n", "the data lacks: bb. The data also has 1-a, b, d,"),
        ("sample,group\ne,x\nf,y\n", "names none of the data's samples"),
        ("b,x\nc,y\n", "needs a header"),
        ("sample,group\nb,x\nb,y\n", "'b' is listed twice"),
        ("sample,group,Group\nb,x,y\n", "two columns are called 'group'"),
        ("sample,group\nb,x\n,y\n", "names no sample"),
        ("sample,group\nb,x\nc,y,z\nd,x\n", "3 cells under a header of 2"),
    ],
)
def test_a_faulty_sheet_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_sample_sheet(write("sheet.csv", text), NAMES)
