# A task's name is all that nodgate knows of it. Each operand here is the name of one task.

tasks/names:
  rules:
    - builds: test:*|lint:*|check:*|test-*|lint-*|check-*
    - deploys: deploy|deploy-*|deploy:*|deploy_*|*:deploy|*:deploy:*|*-deploy|*_deploy|rollback|destroy|teardown
    - publishes: publish|publish:*|publish-*|publish_*|*:publish|release|release:*|hex.publish
    - changes_database: >-
        db:drop*|db:reset|db:purge|db:wipe|db:truncate*|db:schema:load|db:rollback|db:migrate:reset|
        db:migrate:undo*|db:seed:replant|db-reset|db-drop|db-wipe|migrate:prod*|migrate-prod*|reset-db|drop-db|
        ecto.drop|ecto.reset|ecto.rollback|flywayClean|flyway:clean
    - installs: install|install:*|install-*|*:install|*-install|uninstall|upgrade|update|deps
    - edits_remote: push|push:*|push-*|*:push|*-push|upload|upload:*|upload-*|*:upload|*-upload
  otherwise: builds
  operands: texts
