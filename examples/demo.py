"""Rewrite each user turn of a conversation: `python examples/demo.py [MESSAGES.json]`."""

import json
import signal
import sys
from pathlib import Path

from rewright import Rewright, SetupError


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C then works inside the model's native code too.
    source = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("conversation.json")
    messages = json.loads(source.read_bytes())
    try:
        rewright = Rewright().load("expand")
    except SetupError as error:
        sys.exit(str(error))

    for position, message in enumerate(messages):
        if message["role"] != "user":
            print(f"  Assistant: {message['content']}")
            continue
        result = rewright.expand(message["content"], history=messages[:position])
        reason = f": {result.meta.reason}" if result.meta.reason else ""
        print(f"\n{result.original} → {result.rewritten}")
        print(f"  [{result.meta.status}{reason}; {result.meta.latency_ms:,.0f} ms]", flush=True)


if __name__ == "__main__":
    main()
