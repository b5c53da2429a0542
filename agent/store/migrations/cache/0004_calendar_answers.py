"""The answer that a calendar has for an invitation."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("calendarevent", sa.Column("answer", sa.String(), nullable=False, server_default=""))
