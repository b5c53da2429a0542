"""The coming events of each calendar, and the mails that were looked through for invitations."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "calendarcopy",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("read_at", sa.DateTime(), nullable=True),
        sa.Column("trouble", sa.String(), nullable=False),
        sa.Column("unreadable", sa.JSON(), nullable=False),
    )
    op.create_table(
        "calendarevent",
        sa.Column("id", sa.Integer(), primary_key=True),
        *(
            sa.Column(name, sa.String(), nullable=False)
            for name in ("calendar", "title", "place", "uid", "people")
        ),
        *(sa.Column(name, sa.DateTime(), nullable=False) for name in ("start", "end")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("all_day", "blocks")),
    )
    op.create_index("ix_calendarevent_calendar", "calendarevent", ["calendar"])
    op.create_index("ix_calendarevent_end", "calendarevent", ["end"])
    op.create_table("seenmail", sa.Column("key", sa.String(), primary_key=True))
