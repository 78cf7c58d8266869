"""The permissions that the bot needs, and where to grant them."""

import discord

NAMES = {
    "view_channel": "View Channel",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "create_public_threads": "Create Public Threads",
    "attach_files": "Attach Files",
    "read_message_history": "Read Message History",
}
_INVITED_WITH = discord.Permissions(embed_links=True, **dict.fromkeys(NAMES, True))


def missing(granted: discord.Permissions) -> list[str]:
    return [] if granted.administrator else [name for flag, name in NAMES.items() if not getattr(granted, flag)]


def ask_for(*names: str, where: str = "here") -> str:
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return f"I need {listed} {where}. An admin can grant that in Edit Channel > Permissions."


def invite_link(application_id: int) -> str:
    return discord.utils.oauth_url(application_id, permissions=_INVITED_WITH)


def can_use_message_content(flags: discord.ApplicationFlags) -> bool:
    return flags.gateway_message_content or flags.gateway_message_content_limited
