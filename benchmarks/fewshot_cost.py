"""CPU time to load a few-shot model folder, and to scan the tasks' test mail with it.

python benchmarks/fewshot_cost.py CORPUS MODEL [--mails N]
"""

import argparse
import time
from pathlib import Path

from fewshot_data import read_split
from fewshot_plan import TASKS

from lurelens import Scanner


def cpu_seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--mails", type=int, default=100)
    arguments = parser.parse_args()
    print(f"folder: {sum(path.stat().st_size for path in arguments.model.iterdir()) / 1e6:.0f} MB")
    started = time.process_time()
    scanner = Scanner(arguments.model)
    scanner.scan("Please see the notes from this morning.")
    print(f"load, and a first mail: {time.process_time() - started:.2f} s")
    print(f"a first mail in German: {cpu_seconds(scanner.scan, 'Anbei meine Notizen von heute Morgen.'):.2f} s")
    for task in (*TASKS, "all but English"):
        texts = ["\n".join(mail.sentences) for mail in read_split(arguments.corpus, task, "test")[: arguments.mails]]
        print(f"{task}: {sum(cpu_seconds(scanner.scan, text) for text in texts) / len(texts):.3f} s a mail")


if __name__ == "__main__":
    main()
