const MOST_CELLS = 4_000_000;

// Each word with the space that follows it. A segmenter also parts scripts that are written without spaces.
function words(text) {
  if (!Intl.Segmenter) return text.match(/\s*\S+\s*/gu) ?? [];
  const found = [];
  for (const { segment } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)) {
    found.push(segment.trim() || !found.length ? segment : found.pop() + segment);
  }
  return found;
}

// Runs of {kind: "same" | "del" | "ins", text}, by the longest common subsequence of words.
export function wordDiff(before, after) {
  const [old, fresh] = [words(before), words(after)];
  if (old.length * fresh.length > MOST_CELLS) return [{ kind: "del", text: before }, { kind: "ins", text: after }];
  const matches = (i, j) => i < old.length && j < fresh.length && old[i].trim() === fresh[j].trim();
  const best = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      best[i][j] = matches(i, j) ? best[i + 1][j + 1] + 1 : Math.max(best[i + 1][j], best[i][j + 1]);
    }
  }
  const runs = [];
  const add = (kind, text) => (runs.at(-1)?.kind === kind ? (runs.at(-1).text += text) : runs.push({ kind, text }));
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
    if (matches(i, j)) {
      add("same", fresh[j++]);
      i++;
    } else if (j === fresh.length || (i < old.length && best[i + 1][j] >= best[i][j + 1])) {
      add("del", old[i++]);
    } else {
      add("ins", fresh[j++]);
    }
  }
  return runs;
}
