-- Reset synchroniser: asserts at once, releases on a clock edge.
--
-- The chain powers up full of ones, so the design also gets a reset after
-- configuration without anyone pressing the button.
library ieee;
use ieee.std_logic_1164.all;

entity reset_sync is
  generic (
    STAGES : positive := 3  -- at least 2
  );
  port (
    clk       : in  std_logic;
    async_rst : in  std_logic;  -- active high, from any clock domain
    rst       : out std_logic   -- active high, released synchronously to clk
  );
end entity reset_sync;

architecture rtl of reset_sync is
  signal chain : std_logic_vector(STAGES - 1 downto 0) := (others => '1');

  attribute ASYNC_REG          : string;
  attribute ASYNC_REG of chain : signal is "TRUE";
begin

  shift : process (clk, async_rst)
  begin
    if async_rst = '1' then
      chain <= (others => '1');
    elsif rising_edge(clk) then
      chain <= chain(STAGES - 2 downto 0) & '0';
    end if;
  end process shift;

  rst <= chain(STAGES - 1);

end architecture rtl;
