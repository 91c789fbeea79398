/**
 * All that a tool's `next_step` can say. The chat proxy shows these sentences outside the fence, whichever
 * tool's result holds one. So each is fixed text, and safe to follow even if a stranger chose it.
 */
export const nextSteps = {
  denied: 'Nothing was done. Correct your input, or tell the user why not. Do not work around a rule.',
  pending:
    'Not done yet: a person must approve it at approval_url. Give the user that link, and follow it with proposal_status. Do not propose it again.',
  dryRun: 'This was a dry run, and nothing was done. Only the same call without dry_run does it.',
  unknown:
    'A call to another system may or may not have happened, and a person must find out. Tell the user. Do not propose it again.',
  queued:
    'Not done yet: a call to another system is queued. Follow it with proposal_status, with a wait of 4. Do not propose it again.',
  declined:
    'The other system answered a call with an error, and may have done a part of it first. Check what was done before you try again.',
  unshown:
    'A call succeeded, but its answer cannot be shown: see its error. Do not repeat a change because of that.',
  failed:
    'A call to another system failed, so that part was not done. The rest stands, and it still counts towards limits. Correct your input, or tell the user.',
};
