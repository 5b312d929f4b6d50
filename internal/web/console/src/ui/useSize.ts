import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** The inner size of an element, without its scroll bars. */
export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [width, setWidth] = useState(0);
  const [height, setHeight] = useState(0);
  useLayoutEffect(() => {
    const target = element.current!;
    const measure = () => {
      setWidth(target.clientWidth);
      setHeight(target.clientHeight);
    };
    // Drawing within the observer's own call could resize it again, which browsers report as an error.
    let frame = 0;
    const observer = new ResizeObserver(() => (frame = requestAnimationFrame(measure)));
    observer.observe(target);
    measure();
    return () => {
      observer.disconnect();
      cancelAnimationFrame(frame);
    };
  }, []);
  return { width, height };
}
