#include "uart_led.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <termios.h>
#include <unistd.h>

/* Raw mode at 115200 baud, 8N1: a command may be any byte, a newline included. */
static int configure_line(int port)
{
    struct termios line;

    if (tcgetattr(port, &line) < 0)
        return -1;
    cfmakeraw(&line);
    line.c_cflag &= ~(tcflag_t)CSTOPB;
    line.c_cflag |= CLOCAL;
    if (cfsetspeed(&line, B115200) < 0)
        return -1;
    return tcsetattr(port, TCSANOW, &line);
}

int uart_led_open(const char *device)
{
    int port = open(device, O_WRONLY | O_NOCTTY);

    if (port >= 0 && configure_line(port) < 0) {
        int cause = errno;

        close(port);
        errno = cause;
        return -1;
    }
    return port;
}

int uart_led_set_brightness(int port, unsigned channel, unsigned duty)
{
    if (channel >= UART_LED_CHANNELS || duty > UART_LED_MAX_DUTY) {
        errno = EINVAL;
        return -1;
    }
    uint8_t command = (uint8_t)(channel << UART_LED_DUTY_BITS | duty);
    return write(port, &command, 1) == 1 ? 0 : -1;
}

int uart_led_all_off(int port)
{
    for (unsigned channel = 0; channel < UART_LED_CHANNELS; channel++) {
        if (uart_led_set_brightness(port, channel, 0) < 0)
            return -1;
    }
    return 0;
}
