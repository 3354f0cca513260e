import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** The lift of lift.c, with the same planted bug. */
public class Lift {
    enum State { IDLE, LOADING, MOVING, LEVELLING, HALTED }

    private static final int DWELL_TICKS = 3;

    private State state = State.IDLE;
    private boolean at_top;
    private boolean door_open;
    private boolean motor_on;
    private int dwell;

    private void openDoor() {
        door_open = true;
        dwell = 0;
        state = State.LOADING;
        System.out.println("DOOR_OPENS");
    }

    private void closeDoor() {
        door_open = false;
        state = State.IDLE;
        System.out.println("DOOR_CLOSES");
    }

    private void startMotor() {
        motor_on = true;
        state = State.MOVING;
        System.out.println("MOTOR_STARTS");
    }

    private void stopMotor() {
        motor_on = false;
        System.out.println("MOTOR_STOPS");
    }

    private boolean isCalledAway(String event) {
        return event.equals(at_top ? "CALL_DOWN" : "CALL_UP");
    }

    void react(String event) {
        if (event.equals("EMERGENCY") && state != State.HALTED) {
            if (motor_on) {
                stopMotor();
            }
            state = State.HALTED;
            System.out.println("ALARM");
            return;
        }
        switch (state) {
            case IDLE:
                if (isCalledAway(event)) {
                    startMotor();
                } else if (event.equals("OPEN_BUTTON")) {
                    openDoor();
                }
                break;
            case LOADING:
                if (event.equals("CLOSE_BUTTON")) {
                    closeDoor();
                } else if (event.equals("TICK") && ++dwell == DWELL_TICKS) {
                    closeDoor();
                }
                break;
            case MOVING:
                if (event.equals("ARRIVED")) {
                    at_top = !at_top;
                    state = State.LEVELLING;
                }
                break;
            case LEVELLING:
                if (event.equals("TICK")) {
                    stopMotor();
                    openDoor();
                } else if (event.equals("OPEN_BUTTON")) {
                    openDoor(); // The bug: the motor still runs.
                }
                break;
            case HALTED:
                if (event.equals("RESET")) {
                    closeDoor();
                }
                break;
        }
        if (state == State.IDLE && motor_on) {
            throw new IllegalStateException("runaway");
        }
    }

    public static void main(String[] args) throws IOException {
        Lift lift = new Lift();
        BufferedReader reader = new BufferedReader(new InputStreamReader(System.in));
        String line;
        while ((line = reader.readLine()) != null) {
            lift.react(line);
        }
    }
}
