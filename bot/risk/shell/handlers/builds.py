"""Compilers, build tools, test runners, linters and the tools of web frameworks."""

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.environment import judge_variable
from bot.risk.shell.expansion.values import Unknown, part_of
from bot.risk.shell.handlers.inline import judge_code
from bot.risk.shell.handlers.wrappers import RUNNER
from bot.risk.shell.operands import changed_files, named_files
from bot.risk.shell.options import Options
from bot.risk.shell.rules import Programs, Rules

# A task's name is all that we know of it. These are not for a grant on its runner to cover.
TASKS = (
    (does.DEPLOYS, "deploy|deploy-*|deploy:*|deploy_*|*:deploy|*-deploy|rollback|destroy|teardown"),
    (does.PUBLISHES, "publish|publish:*|publish-*|*:publish|release|release:*|hex.publish"),
    (
        does.CHANGES_DATABASE,
        "db:drop*|db:reset|db:purge|db:wipe|db:truncate*|db:schema:load|db:rollback|db:migrate:reset"
        "|db:migrate:undo*|db:seed:replant|db-reset|db-drop|db-wipe|migrate:prod*|migrate-prod*|reset-db|drop-db|ecto.drop|ecto.reset"
        "|ecto.rollback|flywayClean|flyway:clean",
    ),
)
_ANY_TASK = [(effect, f"~{names}") for effect, names in TASKS]
_PRODUCTION = ("=prod", "env prod", "settings.prod")


def _migrates(command: Command) -> None:
    live = any(sign in command.shown.lower() for sign in _PRODUCTION)
    command.note(does.CHANGES_DATABASE if live else does.USES_DATABASE, command.name)


def _evaluates(command: Command) -> None:
    options = Options(command.args, ("-c", "--command", "--execute", "-e"))
    piped = [command.stdin.text] if command.stdin and command.stdin.text else []
    for code in options.values("-c", "--command", "--execute") or options.operands or piped:
        judge_code(command, code)
    command.note(does.RUNS_CODE, grantable=False)


def _make_variables(command: Command, options: Options) -> None:
    """`make CC=./x` runs other code than `make` does."""
    for operand in options.operands:
        name, equals, value = operand.partition("=")
        if equals and (words := judge_variable(command, name, part_of(operand, value))) != "":
            command.narrow(operand if words else Unknown(operand))


def _main_class(command: Command, options: Options) -> None:
    command.narrow(*options.operands[:1])


_VERSION = (does.READS, "$ -version|-V, version $")

PROGRAMS: Programs = {
    "make gmake mage invoke nx turbo grunt gulp ant sbt lein bazel bazelisk buck2 pants earthly": Rules(
        *_ANY_TASK,
        otherwise=does.BUILDS,
        changes_executed_code="-f --file --makefile -C --directory",
        runs="--eval",
        files=_make_variables,
    ),
    "just task": Rules(
        (does.READS, "$ --list|-l|--summary|--list-all"),
        *_ANY_TASK,
        otherwise=does.BUILDS,
        changes_executed_code="-f --justfile -t --taskfile",
        runs="-c --command",
    ),
    "mvn mvnw gradle gradlew": Rules(
        (does.READS, "$ -v|-version"),
        (does.BUILDS, "~publishToMavenLocal"),
        (does.PUBLISHES, "~deploy|deploy:*|release:*|publish*|*:publish*|uploadArchives|jib|jib:build"),
        *_ANY_TASK,
        otherwise=does.BUILDS,
        changes_executed_code="-I --init-script",
        clusters=False,
    ),
    "rails rake mix": Rules(
        *_ANY_TASK,
        (does.REVEALS, "credentials:*|secrets:*"),
        (_evaluates, "runner|r|console|c|eval"),
        (_migrates, "db:*|ecto.*"),
        otherwise=does.BUILDS,
    ),
    "django-admin django artisan symfony flask alembic prisma knex sequelize sequelize-cli typeorm"
    " drizzle-kit flyway liquibase dbmate goose migrate diesel sqlx atlas dbt wp drush": Rules(
        (
            does.CHANGES_DATABASE,
            "~flush|reset|reset_db|drop|downgrade|down|rollback|dropAll|drop-all|zero|db:wipe|db:drop"
            "|*:fresh|*:reset|*:refresh|*:rollback|*:undo*|*:revert|*:drop|*:truncate|sql-drop"
            "|*fixtures:load, clean $, migrate deploy,--accept-data-loss|--force-reset,"
            " db execute|import|query",
        ),
        (does.ACCOUNTS, "createsuperuser|changepassword"),
        (_evaluates, "shell|shell_plus|tinker"),
        (_migrates, "migrate|upgrade|up|db|migrate:*|db:*"),
        otherwise=does.BUILDS,
    ),
    "dotnet": Rules(
        (does.READS, "$ --info|--list-sdks|--list-runtimes, list, tool|nuget|workload list"),
        (does.PUBLISHES, "nuget push|delete"),
        (does.CHANGES_DATABASE, "ef database drop"),
        (does.REVEALS, "user-secrets"),
        otherwise=does.BUILDS,
    ),
    "dart flutter swift cabal stack zig rebar3 maturin setup.py changeset vsce ovsx goreleaser expo eas hex"
    " jsr": Rules(
        _VERSION,
        (does.BUILDS, "--dry-run|--snapshot"),
        (does.PUBLISHES, "~publish|upload|submit|unpublish, release"),
        otherwise=does.BUILDS,
    ),
    "mkdocs hugo docusaurus astro jekyll gatsby ng": Rules(
        _VERSION, (does.DEPLOYS, "deploy|gh-deploy"), otherwise=does.BUILDS
    ),
    "tsc": Rules((does.READS, "$ -v"), otherwise=does.BUILDS, writes="--outDir --outFile"),
    "coverage": Rules((RUNNER, "run"), otherwise=does.BUILDS),
    "java kotlin": Rules(
        (does.READS, "$ -version !-jar"),
        otherwise=does.BUILDS,
        changes_executed_code="-jar -cp -classpath",
        clusters=False,
        files=_main_class,
    ),
    "gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc ghc gfortran nvcc ld as nasm pandoc"
    " protoc": Rules(
        (does.READS, "$ -v|-version|-V|-dumpversion, sysroot|cfg|target-list $ --print"),
        otherwise=does.BUILDS,
        writes="-o --output",
        changes_executed_code="-wrapper",
        files=named_files,
    ),
    "pytest py.test unittest tox nox mypy pyright pylint flake8 bandit pre-commit jest vitest mocha ava"
    " karma cypress playwright vue-tsc vite webpack rollup esbuild parcel swc babel next nuxt storybook"
    " tailwindcss postcss sass rspec phpunit pest phpstan psalm golangci-lint staticcheck cmake ctest ninja"
    " meson scons xcodebuild msbuild sphinx-build doxygen pdflatex latexmk shellcheck hadolint yamllint"
    " actionlint tflint semgrep trivy buf venv virtualenv build compileall py_compile pip-compile pip-sync"
    " pip-audit wasm-pack": Rules(
        otherwise=does.BUILDS,
        writes="--basetemp --outDir --outfile",
        files=named_files,
    ),
    "ruff black isort autopep8 yapf prettier eslint biome oxlint stylelint rubocop gofmt goimports gofumpt"
    " rustfmt clang-format clang-tidy shfmt ktlint swiftlint swiftformat php-cs-fixer markdownlint"
    " codespell": Rules(
        (does.READS, "$ -V|-v"), otherwise=does.BUILDS, valued="--config -c", files=changed_files
    ),
    "uvicorn gunicorn hypercorn streamlit jupyter nodemon puma ffmpeg convert magick dot code gdb"
    " lldb": Rules((does.READS, "$ -version"), files=named_files, runs="--exec", clusters=False),
}
