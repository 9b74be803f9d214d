"""Hosting platforms. Anything but a look or local work is taken to change what is live."""

from bot.risk.shell import effects as does
from bot.risk.shell.rules import Programs, Rules

_LOOKS = "list|ls|status|logs|log|info|show|view|whoami|version|inspect|history|tail|help|doctor"

PROGRAMS: Programs = {
    "heroku dokku fly flyctl vercel vc netlify ntl railway render wrangler firebase supabase eb cf platform"
    " pscale neonctl turso modal kamal cap dep surge now porter northflank koyeb aptible convex"
    " sentry-cli": Rules(
        (
            does.REVEALS,
            "config $, config:get|auth:token|*:credentials*|env:get|env:list|printenv|variables"
            "|*:secrets:access|functions:config:get, auth token, env pull, tokens create,"
            " ~api-keys|connection-string",
        ),
        (does.DESTROYS, "~destroy|delete|remove|rm|*:destroy|*:delete|*:remove|terminate"),
        (does.CHANGES_DATABASE, "pg:reset|pg:backups:restore|pg:psql, db reset|push, d1 execute"),
        (does.SETS_SECRET, "secrets|secret|env set|put|add|unset|import, config:set|config:unset|env:set"),
        (does.READS, "scale show"),
        (does.DEPLOYS, "deploy|run|ssh|exec|up|publish|rollback|promote|restart|scale|ps:*, --prod"),
        (
            does.READS,
            f"{_LOOKS}|*:list|*:info|*:log|*:status, * {_LOOKS}, * * list|ls $, $ -v,"
            "apps|ps|releases|addons|domains|regions|services|routes|events|health|pg $",
        ),
        (
            does.WORKS,
            "dev|build|init|link|start|stop|serve|emulators:*|local|types|gen|open, migration new, db diff",
        ),
        otherwise=does.DEPLOYS,
        valued="-a --app -c --config --project -e --env --scope --token -t",
        helps=True,
    ),
}
