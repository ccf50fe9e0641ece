"""A condensing chat engine and a query transform: `python examples/with_llama_index.py`"""

from help_centre import best_passage
from llama_index.core.query_engine import CustomQueryEngine

from rewright import Rewright
from rewright.integrations.llama_index import RewrightChatEngine, RewrightQueryTransform


class YourQueryEngine(CustomQueryEngine):
    def custom_query(self, query_str: str) -> str:
        return best_passage(query_str)


rewright = Rewright()
engine = RewrightChatEngine(rewright, YourQueryEngine())
print(engine.chat("What does the Archive plan cost?"))
earlier = engine.chat_history
print(engine.chat("How do I cancel it?"))

print(RewrightQueryTransform(rewright).run("How do I cancel it?", {"chat_history": earlier}).query_str)
