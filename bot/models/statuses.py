"""Finds the HTTP status in any provider's error."""

import re


def status_of(error: BaseException) -> int:
    response = getattr(error, "response", None)
    from_aws = response.get("ResponseMetadata", {}).get("HTTPStatusCode") if isinstance(response, dict) else None
    codes = getattr(error, "status_code", None), from_aws, getattr(error, "code", None)
    return next((int(str(code)) for code in codes if re.fullmatch(r"[45]\d\d", str(code))), 0)
