"""A large call is stored compressed. Those that are already stored stay as they are."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("packed", sa.LargeBinary()))
    op.add_column("submissions", sa.Column("length", sa.Integer()))
