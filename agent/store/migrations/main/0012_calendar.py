"""Calendars and invitations."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "calendar",
        *(
            sa.Column(name, sa.String(), nullable=False)
            for name in ("key", "kind", "name", "address", "user")
        ),
        sa.Column("account_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("key"),
    )
    texts = "organiser uid occurrence mail_key sender organiser_name invited_as title place answer"
    op.create_table(
        "invitation",
        *(sa.Column(name, sa.String(), nullable=False) for name in texts.split()),
        sa.Column("sequence", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.DateTime(), nullable=False) for name in ("stamp", "ends")),
        *(
            sa.Column(name, sa.Boolean(), nullable=False)
            for name in ("repeats", "all_day", "blocks", "cancelled")
        ),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("guests", "times")),
        sa.Column("ics", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("organiser", "uid", "occurrence"),
    )
    op.create_index("ix_invitation_ends", "invitation", ["ends"])
