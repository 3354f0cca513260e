// The messages of a trace whose outputs are sends (c!v) and receives (c?v).
"use strict";

// A channel's contents name this many messages.
const NAMED_MESSAGES = 4;

function transfersOf(steps) {
  return steps.flatMap((step, index) =>
    (step.actor ? step.outputs ?? [] : []).flatMap((label) => {
      const [, channel, sign, values] = /^([\w.:[\]]+)([!?])(.*)$/.exec(label) ?? [];
      // `c?<x>` reads a message and leaves it in the channel.
      const isCopy = /\?\s*</.test(step.text ?? "");
      return sign ? [{ actor: step.actor, step: index, label, channel, values, isSend: sign === "!", isCopy }] : [];
    }),
  );
}

function contentsText(channel, queue) {
  const named = queue.slice(0, NAMED_MESSAGES).map((message) => `[${message.from.values}]`);
  if (queue.length > NAMED_MESSAGES) named.push(`and ${queue.length - NAMED_MESSAGES} more`);
  return `${channel}: ${named.join(" ") || "empty"}`;
}

// Pairs each receive with the oldest send of its values on its channel. A message has `from` and
// `to`, or `later` if a further round of the loop receives it. Each transfer gets its channel's `contents`.
function messagesOf({ steps, loop_start: loopStart }) {
  const [transfers, messages, queues] = [transfersOf(steps), [], new Map()];
  const take = ({ channel, values }) => {
    const oldest = queues.get(channel).findIndex((message) => message.from.values === values);
    return oldest < 0 ? undefined : queues.get(channel).splice(oldest, 1)[0];
  };
  for (const transfer of transfers) {
    if (!queues.has(transfer.channel)) queues.set(transfer.channel, []);
    const queue = queues.get(transfer.channel);
    const received = transfer.isSend || transfer.isCopy ? undefined : take(transfer);
    if (received) received.to = transfer;
    else messages.push(transfer.isSend ? { from: transfer } : { to: transfer });
    if (transfer.isSend) queue.push(messages.at(-1));
    transfer.contents = contentsText(transfer.channel, queue);
    // What is handed over at once may be a rendezvous, whose channel never holds it.
    if (received?.from.step === transfer.step - 1) received.from.contents = "";
  }
  const repeated = transfers.filter((it) => it.step >= loopStart && !it.isSend && !it.isCopy);
  for (let hasTaken = true; hasTaken; ) {
    hasTaken = false;
    for (const transfer of repeated) {
      const message = take(transfer);
      if (message) [message.later, hasTaken] = [transfer, true];
    }
  }
  return { transfers, messages };
}
