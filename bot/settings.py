"""Every setting, read from the environment and `.env`, and validated once. docs/settings.md explains each."""

import os
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, InitSettingsSource, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from bot.errors import ThreadsheetError

PREFIX = "THREADSHEET_"
BUILTIN = "builtin"
DEFAULT_MODEL = "gpt-6-luna"


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Ids = Annotated[frozenset[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    provider: Literal["openai", "anthropic", "google", "azure", "bedrock", "ollama"] = "openai"
    api: Literal["auto", "chat", "responses"] = "auto"
    stream: bool = True
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    anthropic_base_url: str = Field("https://api.anthropic.com", validation_alias="ANTHROPIC_BASE_URL")
    google_api_key: SecretStr | None = Field(None, validation_alias="GOOGLE_API_KEY")
    google_base_url: str | None = Field(None, validation_alias="GOOGLE_GEMINI_BASE_URL")
    azure_openai_api_key: SecretStr | None = Field(None, validation_alias="AZURE_OPENAI_API_KEY")
    azure_openai_endpoint: str | None = Field(None, validation_alias="AZURE_OPENAI_ENDPOINT")
    bedrock_url: str | None = Field(None, validation_alias="AWS_ENDPOINT_URL_BEDROCK_RUNTIME")
    ollama_host: str = Field("http://127.0.0.1:11434", validation_alias="OLLAMA_HOST")
    temperature: float | None = Field(None, ge=0, le=2)
    context_tokens: PositiveInt | None = None
    whole_guide_chars: PositiveInt = 60_000
    history_chars: PositiveInt = 48_000
    model: str | None = None
    model_seconds: PositiveFloat = 60
    style: Literal["tools", "react", "json", "code"] = "tools"
    embeddings: str | None = None
    preview_rows: int = Field(5, ge=0)
    max_reply_tokens: PositiveInt = 32_000
    hide_personal: bool = False
    stand_ins: bool = True
    read_discussion: bool = True
    max_guide_chars: PositiveInt = 500_000
    max_report_cells: PositiveInt = 20_000
    max_theme_mb: PositiveFloat = 10
    timezone: ZoneInfo = ZoneInfo("UTC")
    country: str | None = Field(None, pattern="^[A-Za-z]{2}$")

    tools: str | None = None
    vision_model: str | None = None
    guard_model: str | None = None
    research: bool = False
    shell: bool = False
    max_labelled_texts: PositiveInt = 2000
    contact: str | None = Field(None, pattern="^[ -~]+$")
    serpapi_api_key: SecretStr | None = Field(None, validation_alias="SERPAPI_API_KEY")
    serpapi_url: str = "https://serpapi.com/search.json"
    wikipedia_url: str = "https://en.wikipedia.org/w/api.php"

    sources: Path | None = None
    link_hosts: Ids = frozenset()
    google_url: str | None = Field(None, pattern="^https?://.")
    google_service_account: SecretStr | None = None
    fetch_seconds: PositiveFloat = 60
    fresh_seconds: PositiveFloat = 20
    pause_minutes: PositiveFloat = 15
    max_query_rows: PositiveInt = 5_000_000
    max_billed_gb: PositiveFloat = 10
    duckdb_memory_mb: PositiveInt = 160
    max_links: PositiveInt = 20
    max_alerts: PositiveInt = 50

    home: Path = Field(default_factory=lambda: user_data_path("threadsheet"))
    redis_url: SecretStr | None = Field(None, validation_alias="REDIS_URL")
    files_url: str | None = Field(None, pattern="^s3://.")
    cache_mb: PositiveFloat = 4096
    aws_access_key_id: SecretStr | None = Field(None, validation_alias="AWS_ACCESS_KEY_ID")
    aws_secret_access_key: SecretStr | None = Field(None, validation_alias="AWS_SECRET_ACCESS_KEY")
    aws_region: str | None = Field(None, validation_alias="AWS_REGION")
    aws_endpoint_url: str | None = Field(None, validation_alias="AWS_ENDPOINT_URL")

    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(None, validation_alias="SLACK_SIGNING_SECRET")
    slack_api_url: str = Field("https://slack.com/api/", validation_alias="SLACK_API_URL")
    discord_token: SecretStr | None = Field(None, validation_alias="DISCORD_TOKEN")
    discord_api_url: str | None = Field(None, validation_alias="DISCORD_API_URL")
    discord_gateway_url: str | None = Field(None, validation_alias="DISCORD_GATEWAY_URL")

    sandbox: bool = True
    max_upload_mb: PositiveFloat = 1024
    max_unpacked_mb: PositiveInt = 3072
    read_seconds: PositiveFloat = 600
    reading_memory_mb: PositiveInt = 4608
    max_scanned_pages: PositiveInt = 10
    max_message_chars: PositiveInt = 40_000
    cell_seconds: PositiveFloat = 30
    cell_memory_mb: PositiveInt = 2048
    spill_mb: PositiveInt = 4096
    max_steps: PositiveInt = 12
    turn_seconds: PositiveFloat = 180
    lease_seconds: PositiveFloat = 30
    concurrency: PositiveInt = 16
    channel_concurrency: PositiveInt | None = None
    idle_sandboxes: int = Field(64, ge=0)
    idle_seconds: PositiveFloat = 900
    idle_memory_mb: PositiveInt = 2048
    drain_seconds: float = Field(25, ge=0)
    keep_hourly_days: float = Field(7, ge=0)
    retention_days: PositiveFloat | None = None
    audit_days: PositiveInt = 365

    allowed_servers: Ids = frozenset()
    allowed_channels: Ids = frozenset()
    direct_messages: bool | None = None
    open_to_outsiders: Ids = frozenset()
    questions_per_minute: int = Field(30, ge=0)
    channel_tokens_per_day: PositiveInt | None = None
    tokens_per_day: PositiveInt | None = None

    host: str = "127.0.0.1"
    port: int | None = Field(None, ge=1, le=65535)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("model")
    @classmethod
    def _is_named_if_need_be(cls, model: str | None, info: ValidationInfo) -> str | None:
        if not model and info.data.get("provider", "openai") != "openai":
            raise ValueError("with this THREADSHEET_PROVIDER, name one of its models")
        return model

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: Any,
        dotenv_settings: Any,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """The sources of the settings, in order. The first to have a value wins."""
        env_files, dotenv_files = (
            InitSettingsSource(cls, _secrets_in_files(source.env_vars)) for source in (env_settings, dotenv_settings)
        )
        return init_settings, env_files, env_settings, dotenv_files, dotenv_settings

    @property
    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]

    @property
    def has_endpoint(self) -> bool:
        return bool(self.openai_api_key or self.openai_base_url) or self.provider != "openai"

    @property
    def model_name(self) -> str:
        return self.model or (DEFAULT_MODEL if self.has_endpoint else BUILTIN)

    @property
    def has_model(self) -> bool:
        """False where the built-in planner answers."""
        return self.model_name != BUILTIN

    @property
    def max_upload_bytes(self) -> int:
        return int(self.max_upload_mb * 2**20)

    def open_home(self) -> Path:
        """The data folder, made if need be, for its owner only."""
        home = self.home.expanduser().resolve()
        try:
            home.mkdir(0o700, parents=True, exist_ok=True)
            # A folder that was made for the bot, and not one that is in use for something else.
            if home.stat().st_uid == os.getuid() and not any(home.iterdir()):
                home.chmod(0o700)
        except OSError as error:
            raise ThreadsheetError(f"I can't use {home} as THREADSHEET_HOME: {error.strerror}.") from error
        return home

    def day_of(self, timestamp: float) -> date:
        return datetime.fromtimestamp(timestamp, self.timezone).date()


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = [f"{variable_of(str(fault['loc'][0]))}: {fault['msg']}" for fault in error.errors()]
        raise ThreadsheetError("A setting is not valid. " + "; ".join(faults) + ".") from None


def variable_of(field: str) -> str:
    """The environment variable behind a field."""
    if field not in Settings.model_fields:
        return field
    return str(Settings.model_fields[field].validation_alias or PREFIX + field.upper())


def _secrets_in_files(variables: Mapping[str, str | None]) -> dict[str, str]:
    """Any secret NAME can be given as NAME_FILE. The keys of `variables` are in lower case."""
    names = [variable_of(name) for name, field in Settings.model_fields.items() if field.annotation == SecretStr | None]
    return {name: _read_secret(name, path) for name in names if (path := variables.get(f"{name}_file".lower()))}


def _read_secret(name: str, path: str) -> str:
    try:
        secret = Path(path).expanduser().read_text(errors="replace").strip()
    except OSError as error:
        raise ThreadsheetError(f"I can't read the file that {name}_FILE names: {error.strerror}.") from None
    if not secret:
        raise ThreadsheetError(f"The file that {name}_FILE names is empty.")
    return secret
