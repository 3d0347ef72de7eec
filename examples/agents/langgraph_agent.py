"""A LangGraph agent. The two marked lines are all that differs from the plain agent."""

import desk
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


async def solve(request, functions, **address):  # pgraph
    model = ChatOpenAI(model=desk.MODEL, **address).bind_tools(functions)  # pgraph

    async def think(state: MessagesState):
        return {"messages": [await model.ainvoke(state["messages"])]}

    builder = StateGraph(MessagesState)
    builder.add_node("think", think)
    builder.add_node("tools", ToolNode(functions))
    builder.add_edge(START, "think")
    builder.add_conditional_edges("think", tools_condition)
    builder.add_edge("tools", "think")
    return (await builder.compile().ainvoke({"messages": [("user", request)]}))["messages"][-1].text
