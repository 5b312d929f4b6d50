/** Interrupts long work for a moment. A hidden page has nothing to draw, and its timers are slow. */
export async function letPageDraw(): Promise<void> {
  if (!document.hidden) await new Promise((resume) => setTimeout(resume));
}
