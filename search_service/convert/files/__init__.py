"""Attachments as Markdown or a picture. `dispatch.convert_file` is the way in."""
