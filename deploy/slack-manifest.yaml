display_information:
  name: Threadsheet
  description: Drop in a spreadsheet and ask it a question.
features:
  bot_user:
    display_name: Threadsheet
    always_online: true
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
oauth_config:
  scopes:
    bot: [app_mentions:read, chat:write, files:read, files:write, im:history, channels:history, groups:history]
settings:
  socket_mode_enabled: true
  event_subscriptions:
    bot_events: [app_mention, message.im, message.channels, message.groups]
