import java.util.Scanner;

/** A controller as a person would write it. */
public class Press {
    enum Command { START, STOP, GUARD, TICK }

    enum Mode {
        IDLE(0), CLOSING(2), PRESSING(3), OPENING(1);

        final int ticks;

        Mode(int ticks) { this.ticks = ticks; }

        Mode next() { return values()[(ordinal() + 1) % values().length]; }

        @Override public String toString() { return this == IDLE ? "at rest" : name(); }
    }

    static class Log {
        private final int[] entries = new int[Limits.DEPTH];
        private int size;

        void add(int entry) { entries[size++ % entries.length] = entry; }

        int sum() {
            int sum = 0;
            for (int entry : entries) sum += entry;
            return sum;
        }
    }

    static class Jam extends Exception {
        Jam(String where) { super(where); }
    }

    static int[] first = Limits.TABLE[1];
    private Mode mode;
    private Mode previous;
    private Boolean guardClosed = false;
    private int timer;
    private final Log starts = new Log(), stops = new Log();

    Press() { this(Mode.IDLE); }

    Press(Mode mode) { this.mode = mode; }

    private void enter(Mode next) throws Jam {
        if (next == Mode.PRESSING && !guardClosed) throw new Jam("open guard");
        previous = mode;
        mode = next;
        timer = next.ticks;
    }

    String step(Command command) throws Jam {
        switch (command) {
            case START:
                if (mode != Mode.IDLE) throw new IllegalArgumentException("busy");
                starts.add(first[timer & 1]);
                enter(Mode.CLOSING);
                break;
            case STOP:
                stops.add(timer);
                timer = 0;
            case TICK:
                if (mode != Mode.IDLE && --timer <= 0) enter(mode.next());
                break;
            default:
                guardClosed = !guardClosed;
                return null;
        }
        return switch (mode) {
            case IDLE, OPENING -> "safe";
            case CLOSING -> { if (previous.equals(Mode.IDLE)) yield "warning"; yield "odd"; }
            default -> "danger";
        };
    }

    public static void main(String[] args) {
        Press press = new Press();
        try (Scanner in = new Scanner(System.in)) {
            lines:
            while (in.hasNextLine()) {
                try {
                    try {
                        String answer = press.step(Command.valueOf(in.nextLine().trim()));
                        if (answer == null) continue lines;
                        System.out.println(answer);
                    } finally {
                        System.out.println(1 + press.timer + " " + press.mode + press.timer + 1);
                    }
                    System.out.printf("%d/%d %s%n", press.starts.sum(), press.stops.sum(), 'x');
                } catch (IllegalArgumentException e) {
                    System.out.println("rejected");
                } catch (Jam jam) {
                    press.mode = Mode.IDLE;
                }
            }
        }
    }
}

class Limits {
    static final int DEPTH = 1 << 2;
    static final int[][] TABLE = {{1, 2}, {3, 4}, new int[] {5}};
}
