# Save this as .github/workflows/deploy.yml. It deploys a tag once people have approved it.
name: Deploy
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  NODGATE_URL: ${{ vars.NODGATE_URL }}
  # Names reach the shell as variables, so that a tag cannot become a command.
  QUESTION: Deploy ${{ github.repository }} ${{ github.ref_name }} (${{ github.sha }}) to production?

jobs:
  ask:
    runs-on: [self-hosted, linux] # a runner that has `nodgate` and can reach its server
    outputs:
      request: ${{ steps.ask.outputs.request }}
    steps:
      - id: ask
        env:
          NODGATE_TOKEN: ${{ secrets.NODGATE_TOKEN }}
          LINK: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          request=$(nodgate ask --no-wait --risk high --timeout 4h --link "$LINK" "$QUESTION")
          echo "request=$request" >> "$GITHUB_OUTPUT"

  deploy:
    needs: ask # add the jobs that build and test: people can answer while those run
    runs-on: [self-hosted, linux]
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      - name: Wait for the approval
        env:
          NODGATE_TOKEN: ${{ secrets.NODGATE_TOKEN }}
          REQUEST: ${{ needs.ask.outputs.request }}
        run: |
          nodgate ask --request "$REQUEST" --risk high --json "$QUESTION" > approval.json
          jq -r '"Approved by " + (.approvers | join(", "))' approval.json >> "$GITHUB_STEP_SUMMARY"
          curl -fsS --retry 5 -H "Authorization: Bearer $NODGATE_TOKEN" -o receipt.jws \
            "$NODGATE_URL/v1/requests/$REQUEST/receipt"
      - uses: actions/upload-artifact@v4
        with:
          name: receipt
          path: receipt.jws
      - run: ./deploy.sh
