# Basys 3 (xc7a35tcpg236-1)

set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]

# 100 MHz oscillator
set_property -dict {PACKAGE_PIN W5 IOSTANDARD LVCMOS33} [get_ports clk]
create_clock -name sys_clk -period 10.000 [get_ports clk]

# Centre button and the USB-UART bridge
set_property -dict {PACKAGE_PIN U18 IOSTANDARD LVCMOS33} [get_ports btn_reset]
set_property -dict {PACKAGE_PIN B18 IOSTANDARD LVCMOS33} [get_ports uart_rxd]

# LD0 to LD3, and LD15 for errors
set_property -dict {PACKAGE_PIN U16 IOSTANDARD LVCMOS33} [get_ports {led[0]}]
set_property -dict {PACKAGE_PIN E19 IOSTANDARD LVCMOS33} [get_ports {led[1]}]
set_property -dict {PACKAGE_PIN U19 IOSTANDARD LVCMOS33} [get_ports {led[2]}]
set_property -dict {PACKAGE_PIN V19 IOSTANDARD LVCMOS33} [get_ports {led[3]}]
set_property -dict {PACKAGE_PIN L1 IOSTANDARD LVCMOS33} [get_ports led_error]

# Both inputs are asynchronous and go straight into synchronisers.
set_input_delay -clock sys_clk 0.000 [get_ports {btn_reset uart_rxd}]
set_false_path -from [get_ports {btn_reset uart_rxd}]

# Nothing samples the LEDs.
set_output_delay -clock sys_clk 0.000 [get_ports {led[*] led_error}]
set_false_path -to [get_ports {led[*] led_error}]
