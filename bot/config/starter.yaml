# nodgate's config. A running server takes up a change within two seconds. If the change has a
# mistake, the server keeps the last good version and `nodgate status` names the line.
# Tokens never go here: `nodgate connect` and `nodgate vault set` put them in the vault.

timezone: UTC      # for quiet hours and the digest, as in Europe/Berlin
language: en       # or zh
retention: 30d     # how long unmasked originals are kept; at least 7d

# Who may decide. `nodgate connect` and `nodgate pair` fill in the ids; `nodgate person remove` takes one out.
#   ana: {name: Ana Ruiz, telegram: 1001, admin: true} # an admin sees every agent
#   ben: {slack: U02BEN, deputies: [ana]}              # they decide for him after he sends /away 5d
#   cy: {slack: U03CY, auditor: true}                  # reads and exports everything, decides nothing
people:
  owner: {admin: true}

# Usable wherever people are. Membership is checked at the tap.
# groups:
#   finance: [owner]
#   oncall: {slack: S0ONCALL}                          # a Slack user group

# Where cards go. The browser inbox has every request, with or without a channel.
# channels:
#   phone: {telegram: 1001, quiet: "22:00-08:00"}      # also: language, timezone
#   team: {telegram: -1001234, topic: 77}
#   morning: {telegram: 1002, cards: false}            # the digest only
#   ops: {slack: C0OPS, limits: {minute: 20, day: 500}}  # messages that we send there

# Any agent key. An agent's own rules come before these, and it may only tighten the limits,
# which count requests that ask a person.
defaults:
  limits: {minute: 30, hour: 300, day: 2000, pending: 1000, unattended_per_day: 500}

# Try a change with `nodgate check COMMAND`. High risk always asks, whatever is set here.
#   deployer:
#     approvers: [owner]            # people or groups; required
#     channels: [phone, ops]
#     webhook: http://127.0.0.1:9000/decisions
#     trust: 2                      # 0 reads only, 1 also notes, 2 follows the profile,
#                                   # 3 edits in the project run, 4 all but high risk runs
#     profile: balanced             # or trusted, supervised, locked
#     ask_before: [external_write]  # the two switches: external_write, shell
#     workspace: /srv/app           # the project; else each request's own folder
#     owners: [owner]               # may set this agent's vault overrides
#     quorum: {high: 1}             # how many must approve, by risk; or by group: {high: {finance: 1, oncall: 1}}
#     self_approval: true           # false bars the person whom the token was issued --for
#     grants: true                  # false: no "Allow for 24 h" or "Approve all" on its cards
#     unattended: false             # true: all its requests wait up to max_wait
#     desk: 20s                     # a coding agent's terminal may answer too; the card follows
#     timeout: 1h                   # for requests that name none; 5m if left out
#     max_wait: 7d
#     remind_after: 10m
#     escalate: [{after: 30m, channels: [ops], approvers: [oncall]}]
#     scan: {pii: true}             # flag personal data on cards
#     limits: {minute: 10, turn: 200, channels: {phone: {hour: 20}}}
#     rules:                        # a deny wins; otherwise the first match applies
#       - {tool: send_email, when: {to: "*@example.com"}, ignore: [subject, body], ask: never}
#       - {tool: refund, when: {amount: {above: 500}}, approvers: [finance], channels: [ops], quorum: 1}
#       - {tool: refund, when: {amount: {at_most: 20}}, ignore: [order], risk: low, ask: never,
#          budget: [{day: 500, sum: amount}, {day: 1, per: order}]}   # past it, the call asks
#       - {tool: payout, approvers: [finance], escalate: [{after: 30m, approvers: [oncall]}]}
#       - {tool: deploy_*, during: "fri 16:00-mon 08:00", deny: true}
#       - {tool: database_query, ask: always, message: Check the WHERE clause}
#       - {tool: write, ask: once, for: 8h}
#       - {server: github, tool: delete_*, deny: true}
#       - {tool: Bash, when: {command: pm2 restart staging}, risk: medium}
agents:
  default:
    approvers: [owner]
    channels: []

# A summary, at a time or by a cron line.
# digest: {at: "09:00", weekly: "mon 09:00", channels: [morning]}

# Request forms. The webhook does the work once a run is approved.
# flows:
#   jump-host:
#     title: Jump host account for {user}
#     description: An account that lasts one day.
#     fields:                       # types: string, integer, number, boolean
#       user: {type: string, required: true, pattern: "[a-z]+", description: The login name}
#       group: {enum: [dev, ops]}
#     risk: high
#     approvers: [owner]            # also: channels, quorum, timeout
#     agents: [default]             # who may use it; all if left out
#     webhook: http://127.0.0.1:9001/provision

# Private networks that a webhook address given through the API may be in.
# allow_webhooks: [127.0.0.1, 10.0.0.0/8]
