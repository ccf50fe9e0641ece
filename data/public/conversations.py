"""Readers for the public rewrite sets, as their authors publish them. docs/examples.md credits each.

Every reader yields example records, and leaves out a conversation's first turn, which has nothing to resolve.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rewright.data.formats.text import DataError, json_records, read_file
from rewright.signatures.limits import MOST_EXAMPLE_FILE_CHARACTERS

CAST_2019_LABELS = "evaluation_topics_annotated_resolved_v1.0.tsv"
CAST_2019_TOPICS = "evaluation_topics_v1.0.json"
CAST_2022_TOPICS = "2022_evaluation_topics_flattened_duplicated_v1.0.json"
CAST_2022_AUTOMATIC = "2022_automatic_evaluation_topics_flattened_duplicated_v1.0.json"

Record = dict[str, Any]
Reader = Callable[[list[Any], Path], Iterator[Record]]


def file_text(path: Path) -> str:
    return read_file(path, MOST_EXAMPLE_FILE_CHARACTERS)


def reader_for(first_item: Any) -> Reader | None:
    """Tell a public set by the fields of its first item."""
    fields = first_item.keys() if isinstance(first_item, dict) else set()
    return next((reader for marks, reader in _READERS if marks <= fields), None)


def _user(text: str) -> Record:
    return {"role": "user", "content": text}


def _assistant(text: str) -> Record:
    return {"role": "assistant", "content": text}


def _alternating(texts: Iterable[str]) -> list[Record]:
    return [_assistant(text) if position % 2 else _user(text) for position, text in enumerate(texts)]


def _record(
    conversation: Any, turn: Any, question: str, history: list[Record], rewritten: str | None, **more: Any
) -> Record:
    return {
        "id": f"{conversation}_{turn}",
        "conversation": str(conversation),
        "question": question.strip(),
        "history": list(history),
        "rewritten": rewritten and rewritten.strip(),
        **more,
    }


def _cast(topics: list[Any], path: Path) -> Iterator[Record]:
    """2020 holds its labels and the organisers' automatic rewrites; 2019 keeps its labels in a file beside it."""
    if "utterance" in topics[0]["turn"][0]:
        yield from _cast_2022(topics, path)
        return
    labels = {}
    if "manual_rewritten_utterance" not in topics[0]["turn"][0]:
        lines = file_text(path.with_name(CAST_2019_LABELS)).split("\n")
        labels = dict(line.split("\t", 1) for line in lines if "\t" in line)
    for topic in topics:
        history: list[Record] = []
        for turn in topic["turn"]:
            if history:
                label = turn.get("manual_rewritten_utterance") or labels[f"{topic['number']}_{turn['number']}"]
                peer = turn.get("automatic_rewritten_utterance")
                yield _record(
                    topic["number"], turn["number"], turn["raw_utterance"], history, label, peer=peer, split="test"
                )
            history.append(_user(turn["raw_utterance"]))


def _cast_2022(paths: list[Any], path: Path) -> Iterator[Record]:
    """Its topics are paths through trees, and a turn that they share is kept once."""
    if "manual_rewritten_utterance" not in paths[0]["turn"][0]:
        raise DataError(f"{path} holds a system's rewrites; name {CAST_2022_TOPICS}, which holds the labels")
    automatic = path.with_name(CAST_2022_AUTOMATIC)
    peers = {
        (topic["number"], turn["number"]): turn["automatic_rewritten_utterance"]
        for _, topic in (json_records(file_text(automatic), str(automatic)) if automatic.exists() else ())
        for turn in topic["turn"]
    }
    seen = set()
    for topic in paths:
        history: list[Record] = []
        for turn in topic["turn"]:
            key, answer = (topic["number"], turn["number"]), turn.get("response")
            if history and key not in seen:
                seen.add(key)
                label, more = turn["manual_rewritten_utterance"], {"peer": peers.get(key), "answer": answer}
                yield _record(*key, turn["utterance"], history, label, split="test", **more)
            history += [_user(turn["utterance"]), *([_assistant(answer)] if answer else [])]


def _canard(items: list[Any], path: Path) -> Iterator[Record]:
    for item in items:
        article, section, *turns = item["History"]
        if turns:
            question, history = item["Question"], _alternating(turns)
            titles = [f"{article}: {section}"]
            yield _record(
                item["QuAC_dialog_id"], item["Question_no"], question, history, item["Rewrite"], known_answers=titles
            )


def _qrecc(items: list[Any], path: Path) -> Iterator[Record]:
    for item in items:
        if item["NewContext"]:
            yield _record(
                item["Conversation_no"],
                item["Turn_no"],
                item["Question"],
                _alternating(item["NewContext"]),
                item["Truth_rewrite"],
                split="train" if item["Conversation_source"] == "quac" else "test",
                peer=item["GPT_rewrite"]["choices"][0]["message"]["content"] if "GPT_rewrite" in item else None,
            )


def _mtrag(items: list[Any], path: Path) -> Iterator[Record]:
    corpus, _, kind = path.stem.rpartition("_")
    if kind not in ("questions", "rewrite"):
        raise DataError(f"{path}: an MTRAG set is a pair of files, NAME_questions.jsonl and NAME_rewrite.jsonl")

    def turns_by_id(kind: str) -> dict[str, list[str]]:
        file = path.with_stem(f"{corpus}_{kind}")
        records = json_records(file_text(file), str(file))
        return {item["_id"]: item["text"].split("|user|:")[1:] for _, item in records}

    rewrites = turns_by_id("rewrite")
    for key, (*earlier, question) in turns_by_id("questions").items():
        if earlier:
            conversation, _, turn = key.partition("<::>")
            history, split = [_user(text.strip()) for text in earlier], "train" if corpus == "clapnq" else "test"
            yield _record(conversation, turn, question, history, rewrites[key][-1], split=split)


def _ikat(topics: list[Any], path: Path) -> Iterator[Record]:
    split = "train" if "train" in path.name.lower() else "test"
    for topic in topics:
        history: list[Record] = []
        facts = list(topic["ptkb"].values())
        for turn in topic["turns"]:
            question, label = turn["utterance"], turn["resolved_utterance"]
            if history and label.strip():
                more = {"known_answers": facts, "split": split, "answer": turn["response"]}
                yield _record(topic["number"], turn["turn_id"], question, history, label, **more)
            history += [_user(question), _assistant(turn["response"])]


def _ikat_2025(topics: list[Any], path: Path) -> Iterator[Record]:
    """Its authors call it a test set. Here it is for training, and 2023's test topics are for testing."""
    for topic in topics:
        history: list[Record] = []
        for turn in topic["responses"]:
            question, label = turn["user_utterance"], turn["resolved_utterance"]
            if history and label.strip():
                more = {"known_answers": topic["ptkb"], "split": "train", "answer": turn["response"]}
                yield _record(topic["number"], turn["turn_id"], question, history, label, **more)
            history += [_user(question), _assistant(turn["response"])]


def mtrag_turn(item: Any) -> tuple[str, list[Record]]:
    """The last question, and the history before it."""
    *earlier, last = item["input"]
    roles = {"user": _user, "agent": _assistant}
    return last["text"], [roles[turn["speaker"]](turn["text"]) for turn in earlier]


def _mtrag_tasks(items: list[Any], split: str) -> Iterator[Record]:
    """These have no rewrites. Their label is the passages that answer them."""
    for item in items:
        question, history = mtrag_turn(item)
        if history and (relevant := sorted({passage["document_id"] for passage in item["contexts"]})):
            conversation, _, turn = item["task_id"].partition("<::>")
            yield _record(conversation, turn, question, history, None, relevant=relevant, split=split)


def _gecor(dialogues: list[Any], path: Path) -> Iterator[Record]:
    for number, dialogue in enumerate(dialogues):
        history: list[Record] = []
        for turn in dialogue["dial"]:
            said = turn["usr"]
            for kind in ("complete", "with_ellipsis", "with_coreference"):
                if history and (question := said[f"transcript_{kind}"]).strip():
                    yield _record(number, f"{turn['turn']}_{kind}", question, history, said["transcript_complete"])
            history += [_user(said["transcript"]), _assistant(turn["sys"]["sent"])]


def _cqr(dialogues: list[Any], path: Path) -> Iterator[Record]:
    """A rewrite is filed under the assistant's reply to the turn that it rewrites."""
    for number, dialogue in enumerate(dialogues):
        history: list[Record] = []
        for position, turn in enumerate(dialogue["dialogue"]):
            text, label = turn["data"]["utterance"], turn.get("reformulation", {}).get("reformulated_utt")
            history.append(_user(text) if turn["turn"] == "driver" else _assistant(text))
            asked = max((place for place, said in enumerate(history) if said["role"] == "user"), default=0)
            if label and asked:
                yield _record(number, position, history[asked]["content"], history[:asked], label)


def _chats(chats: list[Any], path: Path) -> Iterator[Record]:
    """Rewright's own layout for whole conversations, in which a long answer is stored once."""
    for chat in chats:
        history: list[Record] = []
        for number, turn in enumerate(chat["turns"], 1):
            for place, one in enumerate([turn, *turn.get("alternatives", ())] if history else ()):
                more = {"slices": one.get("slices"), "answer": one.get("answer"), "split": chat.get("split")}
                yield _record(
                    chat["conversation"], f"{number}.{place}", one["question"], history, one["rewritten"], **more
                )
            history += [_user(turn["question"]), *([_assistant(turn["answer"])] if turn.get("answer") else [])]


_READERS: tuple[tuple[set[str], Reader], ...] = (
    ({"number", "turn"}, _cast),
    ({"History", "Question", "Rewrite"}, _canard),
    ({"NewContext", "Truth_rewrite"}, _qrecc),
    ({"_id", "text"}, _mtrag),
    ({"ptkb", "turns"}, _ikat),
    ({"ptkb", "responses"}, _ikat_2025),
    ({"input", "contexts", "task_id"}, lambda items, _: _mtrag_tasks(items, "test")),
    ({"documents", "tasks", "evaluations"}, lambda items, _: _mtrag_tasks(items[0]["tasks"], "validation")),
    ({"conversation", "turns"}, _chats),
    ({"dial"}, _gecor),
    ({"dialogue", "scenario"}, _cqr),
)
