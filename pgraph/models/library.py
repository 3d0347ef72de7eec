"""litellm, imported so that it fetches nothing, reads no `.env` and prints nothing."""

import logging
import os
import warnings

os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT", "4096")
os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT_PER_HOST", "4096")

import litellm
from litellm.litellm_core_utils.litellm_logging import Logging
from litellm.llms.custom_httpx.http_handler import get_async_httpx_client

litellm.suppress_debug_info = True
warnings.filterwarnings("ignore", "Items? .* on TypedDict class .* `ReadOnly`")  # on litellm's own types
warnings.filterwarnings("ignore", "Accessing the 'model_.*' attribute on the instance", module="litellm")
if "LITELLM_LOG" not in os.environ:
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)

__all__ = ["Logging", "get_async_httpx_client", "litellm"]
