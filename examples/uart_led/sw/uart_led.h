/* Host driver for the UART LED dimmer (POSIX). Functions return -1 and set errno on failure. */
#ifndef UART_LED_H
#define UART_LED_H

#define UART_LED_CHANNELS 4u
#define UART_LED_DUTY_BITS 6u
#define UART_LED_MAX_DUTY ((1u << UART_LED_DUTY_BITS) - 1u)

/* Opens a serial port such as /dev/ttyUSB1 and returns its descriptor. */
int uart_led_open(const char *device);

/* Sets one LED's brightness, from 0 (off) to UART_LED_MAX_DUTY. */
int uart_led_set_brightness(int port, unsigned channel, unsigned duty);

/* Turns every LED off. */
int uart_led_all_off(int port);

#endif
