# Save this as .gitlab-ci.yml. It deploys a tag once people have approved it.
# NODGATE_URL and NODGATE_TOKEN are CI/CD variables of the project; mask and protect the token.
workflow:
  rules:
    - if: $CI_COMMIT_TAG

stages: [ask, test, deploy] # people can answer while your own jobs build and test

default:
  tags: [nodgate] # a runner that has `nodgate` and can reach its server

variables:
  QUESTION: Deploy $CI_PROJECT_PATH $CI_COMMIT_TAG ($CI_COMMIT_SHA) to production?

ask:
  stage: ask
  script:
    - request=$(nodgate ask --no-wait --risk high --timeout 4h --link "$CI_PIPELINE_URL" "$QUESTION")
    - echo "REQUEST=$request" > request.env
  artifacts:
    reports:
      dotenv: request.env

deploy:
  stage: deploy
  timeout: 5h
  script:
    - nodgate ask --request "$REQUEST" --risk high --json "$QUESTION" > approval.json
    - |
      curl -fsS --retry 5 -H "Authorization: Bearer $NODGATE_TOKEN" -o receipt.jws \
        "$NODGATE_URL/v1/requests/$REQUEST/receipt"
    - env -u NODGATE_TOKEN ./deploy.sh
  artifacts:
    when: always
    paths: [approval.json, receipt.jws]
