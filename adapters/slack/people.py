"""Reads what Slack says of a person as their rights in this workspace."""

from adapters.slack.contents import Payload
from bot.messages import Author


def described(author: Author, user: Payload, team: str, enterprise: str) -> Author:
    name = (user.get("profile") or {}).get("display_name") or user.get("real_name") or author.name
    grid = user.get("enterprise_user") or {}
    is_in_team = user.get("team_id") == team
    is_in_grid = bool(enterprise) and grid.get("enterprise_id") == enterprise
    if not (is_in_team or is_in_grid) or is_guest(user) or user.get("deleted"):
        return Author(id=author.id, name=name, is_outsider=True)
    # An admin of a sister workspace is none here, unless of the whole organisation.
    is_admin = (is_in_team and _rules(user)) or (is_in_grid and _rules(grid))
    return Author(id=author.id, name=name, is_admin=is_admin, zone=user.get("tz") or "")


def is_guest(user: Payload) -> bool:
    return bool(user.get("is_restricted") or user.get("is_ultra_restricted") or user.get("is_stranger"))


def _rules(user: Payload) -> bool:
    return bool(user.get("is_admin") or user.get("is_owner"))
