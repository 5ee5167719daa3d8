"""The review database, without the service."""

import io
import sqlite3
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from service_mail import EXAMPLES, INVOICE, PHISHING, RECEIPT, reported, wave, write_schema_1

from lurelens import Envelope, Report, Scanner
from lurelens.mail.sources.item import Item
from lurelens.serve.database import FILE_NAME, Database, StoreError
from lurelens.serve.listing import Listing, Selection
from lurelens.serve.reviews import Analyst, Conflict, Reviews, standing
from lurelens.serve.store import Store
from lurelens.triage import campaigns

ANA, BEN = Analyst("Ana", "a"), Analyst("Ben", "b")


def open_queue(folder):
    database = Database(folder)
    return SimpleNamespace(
        database=database, store=Store(database), listing=Listing(database), reviews=Reviews(database)
    )


@pytest.fixture
def queue(tmp_path):
    return open_queue(tmp_path / "data")


def add(queue, *reports, scanned_with="first"):
    """Each as a message whose bytes are its source."""
    queue.store.expect(scanned_with)
    kept = queue.store.add(((Item("", report.source.encode()), [report]) for report in reports), scanned_with)
    return [mail.id for (mail,) in kept]


def ids(queue, **selection):
    return [entry.id for entry in queue.listing.entries(Selection(**selection))]


def dump(folder, columns):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        cursor = db.execute(f"SELECT {columns} FROM mails JOIN contents USING (id)")
        return [column[0] for column in cursor.description], cursor.fetchall()


def test_a_database_of_schema_1_opens_whole(tmp_path):
    pytest.importorskip("fastapi", reason="needs the serve extra")
    import pyarrow.parquet

    from lurelens.serve.export import write_corrections

    write_schema_1(tmp_path)
    columns, rows = dump(tmp_path, "*")
    open_queue(tmp_path).database.close()
    queue = open_queue(tmp_path)
    assert dump(tmp_path, ", ".join(columns))[1] == rows
    entry, report = queue.store.get(1)
    assert (entry.label, entry.rating, entry.date, entry.reviewed) == ("phishing", 4, entry.added, None)
    assert report.evidence[0].cues == ("scarcity",) and (report.envelope, report.exits) == (None, ())
    assert ids(queue, search="LUNCH") == [2]
    assert [row.entry.id for row in queue.listing.campaigns(Selection(), 10)] == [1, 2]
    assert queue.store.outdated("this release") == [2, 1]

    write_corrections(queue, table := io.BytesIO())
    (row,) = pyarrow.parquet.read_table(table).to_pylist()
    assert (row["lures"], row["model_verdict"], row["model"]) == (
        ["Send your password today."],
        "phishing",
        "bundled 1",
    )
    queue.reviews.undo(queue.reviews.give_verdict([1], "benign", "phishing", ANA).action)
    assert queue.store.get(1)[0].label == "phishing"
    assert add(queue, Report("new", "benign")) == [4]  # 3 was deleted


def test_a_migration_that_fails_leaves_schema_1(tmp_path):
    write_schema_1(tmp_path)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("CREATE TABLE settings (in_the_way)")
    before = dump(tmp_path, "*")
    with pytest.raises(StoreError):
        Database(tmp_path)
    assert dump(tmp_path, "*") == before


def test_a_newer_or_damaged_database_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="upgrade"):
        Database(tmp_path)
    (tmp_path / FILE_NAME).write_bytes(b"something else" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Database(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == b"something else" * 100


def test_only_the_owner_reads_it_and_deleted_mail_leaves_no_trace(queue, scanner):
    path = queue.database.path
    queue.store.expect("")
    (first,), _ = queue.store.add(
        ((Item("", raw), [scanner.scan(raw)]) for raw in (PHISHING + b"Norhaven " * 9000, RECEIPT)), ""
    )
    assert [path.stat().st_mode & 0o777 for path in (path.parent, path)] == [0o700, 0o600]
    start = queue.store.get(first.id)[1].text.index("Norhaven")
    queue.reviews.change(first.id, {"lure": (start, start + 8), "rating": 3}, {}, ANA)
    queue.store.delete(first.id, BEN)
    left = b"".join(path.read_bytes() for path in path.parent.iterdir()).lower()
    assert b"fernleaf" in left and b"norhaven" not in left
    assert [(change.field, change.who) for change in queue.reviews.history(first.id)] == [("deleted", "Ben")]
    with queue.database.transaction() as db:
        assert db.execute("SELECT count(DISTINCT anchor) FROM keys").fetchone() == (1,)


def test_the_queue_is_ordered_and_searches_words_and_phrases_literally(queue):
    def sent(year, **fields):
        return Envelope("a@a.example", date=f"{year}-01-01T00:00:00+00:00", **fields)

    add(
        queue,
        Report("1", "benign", 0.1, text="100% Straße", envelope=sent(2021, cc=("kim@corp.example",))),
        Report("2", "phishing", 0.8, links=("https://a.example/x",), envelope=sent(2020, message_id="<Q7@m.example>")),
        Report("3", "unreadable", envelope=sent(2999)),
        Report("4", "phishing", 0.9, text="it's a\n test"),
    )
    searches = {"": [4, 2, 3, 1], "%": [1], "STRASSE 100": [1], "hxxps[:]//a[.]example": [2], "'": [4], "test %": []}
    searches |= {
        '"a test"': [4],
        '"test a"': [],
        "“s a” test": [4],
        '"a te': [4],
        "kim@corp": [1],
        "<q7@m.example>": [2],
    }
    assert {search: ids(queue, search=search) for search in searches} == searches
    assert ids(queue, order="newest") == [4, 3, 1, 2]  # a date in the future does not keep a mail on top
    assert ids(queue, order="oldest") == [2, 1, 3, 4]
    add(queue, Report("5", "benign", text="5%"))
    assert queue.listing.counts(Selection(search="%")) == {"open": 2, "reviewed": 0, "all": 2}


@pytest.mark.parametrize(
    ("text", "marked"),
    [("New line. Hi. Pay it now.", "Pay it now."), ("Hi. Pay\nit  now.", "Pay\nit  now."), ("Other words.", None)],
)
def test_a_rescan_keeps_the_review_and_finds_the_lure_again(queue, text, marked):
    old = Report("a", "benign", 0.1, text="Hi. Pay it now.", model="old")
    (id,) = add(queue, old)
    queue.reviews.change(id, {"label": "phishing", "lure": (4, 15), "rating": 2}, {}, ANA)
    queue.store.add([(Item("", b"a"), [Report("elsewhere", "phishing", 0.9, text=text, model="new")])], "second")
    entry, report = queue.store.get(id)
    assert (entry.verdict, entry.label, entry.rating, report.source, report.model) == (
        "phishing",
        "phishing",
        2,
        "a",
        "new",
    )
    assert (entry.lure_end and text[entry.lure_start : entry.lure_end]) == marked
    said = standing(queue.reviews.history(id))
    assert (said["lure"].value, said["label"].model_verdict) == ("Pay it now.", "benign")
    assert queue.store.outdated("second") == []
    add(queue, old)
    assert queue.store.get(id)[0].lure_start == 4


def test_a_review_stays_with_its_mail_when_a_message_comes_to_give_several(queue, scanner):
    raw = reported(RECEIPT, PHISHING)
    each = Scanner(reported=True).scan_each([Item("", raw)])[0]
    ((first,),) = queue.store.add(
        [(Item("", raw), [replace(scanner.scan(raw), text="as an older release read it")])], "whole"
    )
    queue.reviews.give_verdict([first.id], "phishing", None, ANA)
    queue.store.replace_reports([(Item("", raw), each)], "reported")
    assert [(entry.subject[:4], entry.label) for entry in queue.listing.entries(Selection())] == [
        ("Unus", "phishing"),
        ("Your", None),
    ]
    queue.store.delete(first.id, ANA)
    queue.store.replace_reports([(Item("", raw), each), (Item("", INVOICE), each[:1])], "again")
    assert [queue.store.raw(id) for id in ids(queue)] == [raw]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.permutations([*wave(4), *(path.read_bytes() for path in EXAMPLES)]))
def test_stored_campaigns_are_those_of_the_command_also_after_a_rescan(tmp_path_factory, scanner, messages):
    queue = open_queue(tmp_path_factory.mktemp("data"))
    reports = [scanner.scan(raw, str(number)) for number, raw in enumerate(messages)]
    add(queue, *(replace(report, verdict="phishing", text=reports[0].text, evidence=()) for report in reports))
    (before,) = queue.listing.campaigns(Selection(), 100)
    add(queue, *reports, scanned_with="second")
    rows = queue.listing.campaigns(Selection(), 100)
    stored = {frozenset(id - 1 for id in ids(queue, campaign=row.entry.campaign)) for row in rows}
    assert stored == {frozenset(campaign.members) for campaign in campaigns(reports)}
    assert max(row.mails for row in rows) == 5 and ids(queue, campaign=before.entry.campaign)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.integers(0, 9)
        | st.tuples(st.sets(st.integers(1, 3), min_size=1), *[st.sampled_from(["phishing", "benign", None])] * 2),
        max_size=12,
    )
)
def test_a_mails_label_is_its_last_verdict_that_is_not_undone(tmp_path_factory, steps):
    queue = open_queue(tmp_path_factory.mktemp("data"))
    add(queue, *(Report(source, "benign") for source in "abc"))
    verdicts, actions = {}, []

    def label_of(id):
        return next((label for mails, label in reversed(verdicts.values()) if id in mails), None)

    for step in steps:
        if isinstance(step, int):
            for action in actions[step : step + 1]:
                queue.reviews.undo(action)
                verdicts.pop(action, None)
        elif changed := sorted(id for id in step[0] if label_of(id) == step[2]):
            outcome = queue.reviews.give_verdict(list(step[0]), *step[1:], ANA)
            assert outcome.changed == changed
            actions.append(outcome.action)
            verdicts[outcome.action] = (changed, step[1])
        else:
            with pytest.raises(Conflict):
                queue.reviews.give_verdict(list(step[0]), *step[1:], ANA)
        assert [queue.store.get(id)[0].label for id in (1, 2, 3)] == [label_of(id) for id in (1, 2, 3)]
