"""Readers for the public sets that `analyze` is scored on. docs/examples.md credits each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rewright.data.public.conversations import Reader, Record, file_text, mtrag_turn

DL_TYPO_FILES = ("query.typo.tsv", "query.tsv")


def reader_for(first_item: Any) -> Reader | None:
    fields = first_item.keys() if isinstance(first_item, dict) else set()
    return _spider if {"db_id", "sql"} <= fields else _mtrag_un if {"input", "answerability"} <= fields else None


def dl_typo(path: Path) -> Iterator[Record]:
    """The corrected words must be there, and the misspelt ones gone."""
    typed, right = (
        dict(line.strip().split("\t", 1) for line in file_text(path.with_name(name)).split("\n") if "\t" in line)
        for name in DL_TYPO_FILES
    )
    for key, query in typed.items():
        before, after = query.split(), right[key].split()
        yield {
            "id": key,
            "query": query,
            "processed_query": right[key],
            "must_contain": [word for word in after if word not in before],
            "must_not_contain": [word for word in before if word not in after],
            "split": "test",
        }


def _spider(items: list[Any], path: Path) -> Iterator[Record]:
    """Every second database, by name, is for testing. A question is AGGREGATE if its outer SELECT aggregates."""
    for_testing = sorted({item["db_id"] for item in items})[1::2]
    for number, item in enumerate(items):
        aggregates = any(function or column[1][0] for function, column in item["sql"]["select"][1])
        yield {
            "id": f"{item['db_id']}_{number}",
            "query": item["question"],
            "needs_clarification": False,
            "query_category": "AGGREGATE" if aggregates else "DETAIL",
            "split": "test" if item["db_id"] in for_testing else "train",
        }


def _mtrag_un(items: list[Any], path: Path) -> Iterator[Record]:
    for item in items:
        question, history = mtrag_turn(item)
        yield {
            "id": item["task_id"],
            "query": question,
            "history": history,
            "needs_clarification": "UNDERSPECIFIED" in item["answerability"],
            "split": "test",
        }
