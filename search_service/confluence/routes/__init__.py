"""The REST routes of each deployment, and their JSON.

Comments name the source of each quirk:

- "v1 spec", "v2 spec", "DC spec": Atlassian's OpenAPI descriptions of Cloud and Data Center.
- "markfluence": measurements on a live Cloud site, github.com/mozilla/markfluence/docs/confluence.
- "mcp-atlassian", "onyx" and the like, with a number: that project's issue or pull request.
- "unverified": no source was found, so the code works either way.
"""
