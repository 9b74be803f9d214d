"""Each request names its kind, and each token the last request of an earlier holder of its name."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("after_request", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("requests", sa.Column("kind", sa.Text(), nullable=False, server_default="approval"))
    requests = sa.table("requests", *map(sa.column, ("kind", "flow", "instance", "terms")))
    for kind, condition in {
        "plan": requests.c.terms.contains('"plan":true'),
        "flow_run": requests.c.flow.is_not(None),
        "test_card": requests.c.instance == "nodgate:trial",
    }.items():
        op.execute(requests.update().where(condition).values(kind=kind))
