"""Prints the tables of docs/speed.md, in about seven minutes. Run it on a quiet machine.

    python benchmarks/speed.py CORPUS
    python benchmarks/speed.py CORPUS --only rspamd

The comparison needs rspamd and redis-server, which it runs in a network namespace.
"""

import argparse
import compileall
import gzip
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

import psutil
import pyarrow.parquet

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import speed_inputs as inputs
from dask_cluster import running_cluster
from mailing import EXAMPLES
from rspamd import running_rspamd
from speed_timing import apart, by_stage, cpu_seconds, lurelens, one_by_one, print_table, python, without_extras

import lurelens as package
from lurelens.mail.sources.paths import read_paths
from lurelens.signals.profile_file import to_toml

ROUNDS, STARTS = 3, 5
BAYES_MAILS, MAILBOX_MAILS, FEW_MAILS = 2000, 4000, 20
MANY_SMALL_MAILS = (30_000, 300_000)
HONEST, READ_TWICE = EXAMPLES / "honest-receipt.eml", EXAMPLES / "phishing-account.eml"
ONE_JOB = ("--format", "jsonl", "--jobs", 1)


class Bench:
    """Each public method prints a section."""

    def __init__(self, corpus, work):
        self.corpus, self.work = corpus, work
        self.mix = inputs.read_mix(corpus)
        self.raws = [item.raw for item in self.mix]
        self.files = self._write_files("files", self.mix)
        self.profile = work / "large.toml"
        self.profile.write_text(to_toml(inputs.large_profile()))
        print(f"{len(self.raws)} mails of {statistics.mean(map(len, self.raws)) / 1000:.0f} kB on average")

    def _write_files(self, name, items):
        for number, item in enumerate(items):
            folder = self.work / name / item.columns["label"]
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number:05}.eml").write_bytes(item.raw)
        return self.work / name

    def _a_mail(self, seconds):
        return f"{1000 * seconds / len(self.raws):.2f}"

    def rspamd(self):
        training = random.Random(0).sample(list(read_paths([self.corpus / "train.parquet"])), BAYES_MAILS)
        rounds = []
        with running_rspamd(bayes=True) as server:
            for item in training:
                server.learn(item.raw, spam=item.columns["label"] == "phishing")
            servers = psutil.Process().children(recursive=True)  # its workers, and Redis for Bayes
            for _ in range(ROUNDS):  # in turns, so that other work on the machine slows both alike
                before = cpu_seconds(servers)
                symbols = [name for raw in self.raws for name in server.check(raw).get("symbols", ())]
                theirs = cpu_seconds(servers) - before
                assert any("BAYES" in name for name in symbols)
                whole = [run("scan", self.files, *ONE_JOB).cpu for run in (without_extras, lurelens)]
                rounds.append((theirs, *whole, apart(one_by_one, self.raws)[0]))
        names = (
            "rspamd, already running, with the Redis that its Bayes needs",
            "`lurelens scan --jobs 1 --format jsonl`, the whole process, in a base install",
            "The same with every extra",
            "`Scanner.scan` with every extra, already running, a mail at a time",
        )
        theirs, rows = statistics.median(one[0] for one in rounds), []
        for name, seconds in zip(names, zip(*rounds, strict=True), strict=True):
            least, median, most = min(seconds), statistics.median(seconds), max(seconds)
            spread = f"{self._a_mail(least)} to {self._a_mail(most)}"
            rows.append((name, self._a_mail(median), spread, f"{theirs / median:.1f}"))
        print_table(("", "CPU ms a mail", "Range", "Times rspamd's speed"), rows)

    def stages(self):
        seconds, calls = min((apart(by_stage, self.files) for _ in range(ROUNDS)), key=lambda run: run[0].total())
        seconds["Starting, and loading both models"] = lurelens("scan", READ_TWICE, *ONE_JOB, times=STARTS).cpu
        readings = f", with {100 * calls['The second reader'] / len(self.raws):.0f} readings to 100 mails"
        rows = [(name + readings * (name == "The second reader"), self._a_mail(cpu)) for name, cpu in seconds.items()]
        print_table(("Stage", "CPU ms a mail"), rows)

    def start(self):
        ways = {
            "`scan`": lambda path: lurelens("scan", path, times=STARTS),
            "`filter`": lambda path: lurelens("filter", stdin=path, times=STARTS),
            "A Python program": lambda path: python("list(Scanner().scan_paths(arguments))", path, times=STARTS),
        }
        rows = ((name, way(HONEST), way(READ_TWICE)) for name, way in ways.items())
        print_table(("From a cold start", "An honest mail", "One for the second reader"), rows)
        percentiles = statistics.quantiles(apart(one_by_one, self.raws)[1], n=100)
        row = ("`Scanner.scan`", *(f"{1000 * percentiles[rank - 1]:.1f} ms" for rank in (50, 99)))
        print_table(("Once warm", "Median", "99th percentile"), [row])

    def formats(self):
        box = inputs.write_mbox(self.work / "mix.mbox", self.raws)
        packed, lines, table = (self.work / f"mix.{suffix}" for suffix in ("mbox.gz", "jsonl", "parquet"))
        packed.write_bytes(gzip.compress(box.read_bytes()))
        lines.write_text("".join(json.dumps({"raw": raw.decode(errors="replace")}) + "\n" for raw in self.raws))
        pyarrow.parquet.write_table(pyarrow.table({"raw": self.raws}), table)
        sources = {"Files": self.files, "mbox": box, "gzip": packed, "JSON Lines": lines, "Parquet": table}
        reading = [lurelens("scan", source, *ONE_JOB) for source in sources.values()]
        print_table(("To `jsonl`, from", *sources), [("CPU ms a mail", *(self._a_mail(cost.cpu) for cost in reading))])
        outputs = ("text", "csv", "ecs", "html")
        writing = [lurelens("scan", self.files, "--format", name, "--jobs", 1) for name in outputs]
        row = ("CPU ms a mail", *(self._a_mail(cost.cpu) for cost in writing))
        print_table(("From files, to", *(f"`{name}`" for name in outputs)), [row])

    def features(self):
        def new_path():
            return Path(tempfile.mkdtemp(dir=self.work)) / "out"

        scanning = "for _ in Scanner({}).scan_paths(arguments[0]): pass"
        grouping = "from lurelens.triage import campaigns; campaigns(Scanner().scan_paths(arguments))"
        features = {
            "`scan`": lambda mail: lurelens("scan", mail, *ONE_JOB),
            "`Scanner.scan_paths`": lambda mail: python("\n" + scanning.format(""), mail),
            "`scan --reported`": lambda mail: lurelens("scan", mail, "--reported", *ONE_JOB),
            "`scan` with the large profile": lambda mail: lurelens("scan", mail, "--profile", self.profile, *ONE_JOB),
            "`Scanner` with it": lambda mail: python(
                "\n" + scanning.format("profile=arguments[1]"), mail, self.profile
            ),
            "`campaigns`": lambda mail: lurelens("campaigns", mail, *ONE_JOB),
            "`triage.campaigns`": lambda mail: python(grouping, mail),
            "`profile`": lambda mail: lurelens("profile", mail, "--out", new_path()),
            "`evaluate`": lambda mail: lurelens("evaluate", mail),
            "`adapt`": lambda mail: lurelens("adapt", mail, "--out", new_path()),
        }
        few = self._write_files("few", self.mix[:FEW_MAILS])
        rows = ((name, run(few), run(self.files)) for name, run in features.items())
        print_table(("On one core", f"{FEW_MAILS} mails", f"{len(self.raws)} mails"), rows)

    def scale(self):
        box = inputs.write_mbox(self.work / "large.mbox", inputs.repeated(self.raws, MAILBOX_MAILS))
        outputs = [self.work / name for name in ("one", "all", "cluster")]
        scan = ("scan", box, "--format", "jsonl", "--output")
        alone = lurelens(*scan, outputs[0], "--jobs", 1)
        rows = [("One job", alone), ("All cores", lurelens(*scan, outputs[1]))]
        with running_cluster("tcp", self.work) as (address, _):
            rows.append(
                ("A cluster of two workers; the client's memory", lurelens(*scan, outputs[2], "--cluster", address))
            )
        assert len({path.read_bytes() for path in outputs}) == 1
        print_table((f"An mbox of {MAILBOX_MAILS:,} mails (the same, repeated)", "Time and memory"), rows)
        hours, read, written = (
            1e8 / MAILBOX_MAILS * amount
            for amount in (alone.cpu / 3600, box.stat().st_size / 1e12, outputs[0].stat().st_size / 1e12)
        )
        row = ("100 million", f"{hours:.0f}", f"{read:.1f} TB", f"{written:.1f} TB")
        print_table(("Mails", "Core-hours", "Read", "Written as JSON Lines"), [row])

    def memory(self):
        def scanned(count):
            box = inputs.write_mbox(self.work / "small.mbox", inputs.small_mails(count))
            return lurelens("scan", box, "--format", "jsonl")

        rows = ((f"{count:,}", scanned(count)) for count in MANY_SMALL_MAILS)
        print_table(("Small mails, each from a new site, on all cores", "Time and memory"), rows)

    def hostile(self):
        path, out, costs = self.work / "hostile", self.work / "out", {}
        for name, raw in inputs.hostile_inputs().items():
            path.write_bytes(raw)
            costs[name] = lurelens("scan", path, "--format", "jsonl", "--output", out, may_refuse=True)
            error = json.loads(out.read_bytes().splitlines()[-1])["error"]
            print(f"{name}: {costs[name]}; {error or 'judged'}", file=sys.stderr)
        slowest = sorted(costs, key=lambda name: -costs[name].wall)[:3]
        largest = sorted(costs, key=lambda name: -costs[name].megabytes)[:3]
        rows = ((name, costs[name]) for name in dict.fromkeys(slowest + largest))
        print_table((f"The slowest and largest of {len(costs)} hostile inputs", "Time and memory"), rows)


def main():
    sections = [name for name in vars(Bench) if name[0] != "_"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections, help="run just these sections")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(package.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.corpus, Path(folder))
        for name in arguments.only:
            getattr(bench, name)()


if __name__ == "__main__":
    main()
