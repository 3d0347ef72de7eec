"""A plain request to a vLLM server needs no translation, and litellm's search for one is half of a step's CPU time.

The client, the request's body, the reading of the reply and the errors are still litellm's.
"""

import json
import os
from typing import Any

import httpx

from pgraph.models.hosted.bookkeeping import is_plugged_into
from pgraph.models.library import get_async_httpx_client, litellm

_PROVIDER = "hosted_vllm"
_OF_THE_BODY = {"tools", "response_format", "temperature", "max_tokens"}
_PLAIN = {*_OF_THE_BODY, "model", "messages", "api_base", "timeout", "max_retries"}


def suits(fields: dict[str, Any]) -> bool:
    return (
        fields["model"].startswith(f"{_PROVIDER}/")
        and "/responses/" not in fields["model"]
        and fields.keys() <= _PLAIN
        and bool(fields["api_base"])
        and not (litellm.headers or is_plugged_into())
    )


async def post(fields: dict[str, Any]) -> dict[str, Any]:
    model, config = fields["model"].removeprefix(f"{_PROVIDER}/"), litellm.HostedVLLMChatConfig()
    params = config.map_openai_params({name: fields[name] for name in fields.keys() & _OF_THE_BODY}, {}, model, False)
    body = config.transform_request(model, fields["messages"], params, {}, {})
    url = config.get_complete_url(fields["api_base"], None, model, {}, {})
    headers = {"Authorization": f"Bearer {os.environ.get('HOSTED_VLLM_API_KEY') or 'none'}"}
    try:
        response = await get_async_httpx_client(_PROVIDER).post(
            url, json=body, headers=headers, timeout=fields["timeout"]
        )
    except httpx.HTTPStatusError as error:
        refusal = config.get_error_class(error.response.text, error.response.status_code, error.response.headers)
        raise litellm.exception_type(model, refusal, _PROVIDER) from error
    except httpx.TransportError as error:
        raise litellm.APIConnectionError(str(error), _PROVIDER, model) from error
    return dict(json.loads(response.content))


def as_response(body: dict[str, Any]) -> Any:
    return litellm.utils.convert_to_model_response_object(body, litellm.ModelResponse())
