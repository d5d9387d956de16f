# Paste this at https://api.slack.com/apps, under Create New App, From a manifest.
# docs/slack.md has the steps, and the changes for signed HTTP.
display_information:
  name: Cairn
  description: A team memory that answers with sources and asks when facts collide.
features:
  # For Slack's assistant pane and its suggested prompts, take the # off these two lines, and off
  # assistant:write below. Guests can't use an app that has it.
  # agent_view:
  #   agent_description: Remembers what your team says, and answers with sources.
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Cairn
    always_online: true
  shortcuts:
    - name: Remember this
      type: message
      callback_id: remember
      description: Have Cairn keep this message
    - name: Make it a task
      type: message
      callback_id: make_task
      description: Turn this message into a task
    - name: Summarise this thread
      type: message
      callback_id: summarise
      description: A recap that only you see
  slash_commands:
    - command: /cairn
      description: Ask Cairn, or give it a command
      usage_hint: who manages the migration?
      # Mentions then arrive as ids.
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      # - assistant:write
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:read
      - im:write
      - mpim:history
      - mpim:read
      - reactions:write
      - usergroups:read
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - app_uninstalled
      - channel_deleted
      - channel_id_changed
      - channel_left
      - channel_shared
      - channel_unshared
      - group_archive
      - group_deleted
      - group_left
      - group_unarchive
      - member_joined_channel
      - member_left_channel
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - tokens_revoked
      - user_change
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
