"""The commands of a refiner's workbench, given in its folder."""

import asyncio
from contextlib import AsyncExitStack
from typing import Any

from pgraph.documents.files import write_text
from pgraph.errors import InputError, PgraphError
from pgraph.evolution.workbench.folder import NOTES, WorkFolder
from pgraph.evolution.workbench.library import Answer, Archive
from pgraph.evolution.workbench.tables import FILE

_FAULT = "workbench-error.txt"


def use_tool(tool: str, **arguments: Any) -> str:
    """The tool's answer. A refusal is an InputError."""
    folder = WorkFolder.here()
    library = Archive(folder.run)
    if not (folder.run / FILE).is_file():
        raise InputError("The run of this workbench has been moved or deleted.")
    with folder.turn():
        if library.tables.get("submission"):
            raise InputError("This conversation is over: you have submitted.")
        if tool in ("try", "submit") and arguments.get("draft", True):
            arguments["text"] = folder.read(library.tables.get("file"))
        answer = _served(folder, library, "note", {"text": folder.read(NOTES)}) if tool == "submit" else Answer("")
        if not answer.is_refusal:
            answer = _served(folder, library, tool, arguments)
    if answer.is_refusal:
        raise InputError(answer.text)
    return answer.text


def _served(folder: WorkFolder, library: Archive, tool: str, arguments: dict[str, Any]) -> Answer:
    if folder.is_attended:
        return folder.send(tool, arguments)
    try:
        if tool in library.tools:
            return asyncio.run(library.serve(tool, arguments))
        from pgraph.core.loops import run_blocking

        return run_blocking(_with_the_run(folder, tool, arguments))
    except PgraphError as error:
        raise PgraphError(library.cleaned(str(error))) from None


async def _with_the_run(folder: WorkFolder, tool: str, arguments: dict[str, Any]) -> Answer:
    """Opening the run reads every task, so the cause of a failure there is kept for the run's owner."""
    from pgraph.training.reopen import reopened

    async with AsyncExitStack() as stack:
        try:
            workbench = await stack.enter_async_context(reopened(folder.run))
        except (PgraphError, OSError) as error:
            write_text(folder.run / _FAULT, f"{error}\n")
            raise PgraphError(
                f"The run cannot be opened just now. Its owner finds the cause in its {_FAULT}. "
                "If this lasts, reply with your graph as one JSON object."
            ) from None
        return await workbench.serve(tool, arguments)
