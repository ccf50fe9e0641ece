"""A history-aware retriever: `python examples/with_langchain.py`"""

from help_centre import best_passage
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableLambda

from rewright import Rewright
from rewright.integrations.langchain import create_history_aware_retriever

your_retriever = RunnableLambda(lambda query: [Document(best_passage(query))])
retriever = create_history_aware_retriever(Rewright(), your_retriever)

history = [HumanMessage("What does the Archive plan cost?"), AIMessage("4 euros per terabyte each month.")]
for document in retriever.invoke({"input": "How do I cancel it?", "chat_history": history}):
    print(document.page_content)
