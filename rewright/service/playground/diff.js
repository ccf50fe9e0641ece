const MOST_CELLS = 4_000_000;

function words(text) {
  // A segmenter also parts scripts that are written without spaces.
  if (!Intl.Segmenter) return text.match(/\s+|\S+/gu) ?? [];
  return Array.from(new Intl.Segmenter(undefined, { granularity: "word" }).segment(text), (part) => part.segment);
}

// Runs of {kind: "same" | "del" | "ins", text}, by the longest common subsequence of words.
export function wordDiff(before, after) {
  const [old, fresh] = [words(before), words(after)];
  if (before === after) return [{ kind: "same", text: after }];
  if (old.length * fresh.length > MOST_CELLS) return [{ kind: "del", text: before }, { kind: "ins", text: after }];
  // A word that is kept counts for more than any number of spaces.
  const weight = (word) => (word.trim() ? 10_000 : 1);
  const best = Array.from({ length: old.length + 1 }, () => new Uint32Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      best[i][j] = old[i] === fresh[j] ? best[i + 1][j + 1] + weight(old[i]) : Math.max(best[i + 1][j], best[i][j + 1]);
    }
  }
  const runs = [];
  const add = (kind, text) => (runs.at(-1)?.kind === kind ? (runs.at(-1).text += text) : runs.push({ kind, text }));
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
    if (i < old.length && old[i] === fresh[j]) {
      add("same", old[i++]);
      j++;
    } else if (j === fresh.length || (i < old.length && best[i + 1][j] >= best[i][j + 1])) {
      add("del", old[i++]);
    } else {
      add("ins", fresh[j++]);
    }
  }
  return runs;
}
