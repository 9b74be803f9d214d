"""A request keeps the sum of money that it names, and an override the request that it was given for."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("permits", sa.Column("request", sa.BigInteger()))
    op.add_column("requests", sa.Column("money", sa.Text()))
    named = sa.text("money IS NOT NULL")
    op.create_index("requests_with_money", "requests", ["number"], sqlite_where=named, postgresql_where=named)
