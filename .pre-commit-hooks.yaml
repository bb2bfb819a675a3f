- id: mcpglue-validate
  name: mcpglue validate
  description: Say what each AI client will make of the repository's MCP server declarations.
  entry: mcpglue validate
  language: python
  # One process sees all the files of a workspace, so a conflict is reported once.
  require_serial: true
  files: &declarations |
    (?x)(^|/)(
      \.mcp\.json
      | \.mcpglue\.toml
      | mcpglue\.lock
      | \.(vscode|cursor|github|roo|kiro/settings|amazonq)/mcp\.json
      | \.codex/config\.toml
      | \.(gemini|zed)/settings\.json
      | \.amazonq/((agents/)?default|cli-agents/[^/]+)\.json
      | opencode\.jsonc?
    )$

- id: mcpglue-fix
  name: mcpglue validate --fix
  description: Repair the declarations where the meaning is certain, and report the rest.
  entry: mcpglue validate --fix
  language: python
  require_serial: true
  files: *declarations

# These two judge whole workspaces, so they take no file names. Neither needs the network.
- id: mcpglue-sync-check
  name: mcpglue sync --check
  description: Fail when a client's file lacks a server that the others have.
  entry: mcpglue sync --check --recursive
  language: python
  pass_filenames: false
  files: *declarations

- id: mcpglue-pin-check
  name: mcpglue pin --check
  description: Fail when a server's package has no exact version.
  entry: mcpglue pin --check --recursive
  language: python
  pass_filenames: false
  files: *declarations
