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
  shortcuts:
    - name: Ask about this
      type: message
      callback_id: ask_about_this
      description: Read this post's file, or check it against the data
  slash_commands:
    - command: /threadsheet
      description: Ask about this channel's tables
      usage_hint: total revenue by region | tables | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - files:read
      - files:write
      - commands
      - users:read
      - channels:read
      - groups:read
      - mpim:read
      - im:history
      - channels:history
      - groups:history
      - mpim:history
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - file_deleted
      - message.im
      - message.channels
      - message.groups
      - message.mpim
